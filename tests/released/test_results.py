"""Released results, read through every `Run` member and every command that takes a result."""

import pytest

import chirpsieve
from products.helpers import ParsedPage, run_command
from released import digests
from released.archives import ANALYSES, SAMPLING_ANALYSES, assert_contains, extract_analysis

RESULTS = [(name, "finished") for name in ANALYSES]
RESULTS += [(name, "unfinished") for name in SAMPLING_ANALYSES]
# For values that are computed when read, by kernels that depend on the instruction set.
COMPUTED_TOLERANCE = 1e-6


@pytest.fixture(scope="module")
def analyses(tmp_path_factory):
    """Each analysis' directory and recorded values. Tests write elsewhere."""
    parent_directory = tmp_path_factory.mktemp("released")
    return {name: extract_analysis(name, parent_directory) for name in ANALYSES}


@pytest.mark.parametrize(("name", "stage"), RESULTS)
def test_run_members_return_the_released_values(analyses, name, stage):
    directory, expected = analyses[name]
    actual = digests.digest_run(chirpsieve.Run(directory / stage))
    for member, value in expected["results"][stage]["members"].items():
        is_computed = member in ("source_frame", "glitch", "cleaned")
        tolerance = COMPUTED_TOLERANCE if is_computed else 1e-12
        assert_contains(actual[member], value, tolerance, member)


def test_every_public_run_member_is_covered(analyses):
    """A member that the release lacked has no recorded value, so it needs its own test here."""
    covered = {
        member
        for _, expected in analyses.values()
        for member in expected["results"]["finished"]["members"]
    }
    assert {name for name in dir(chirpsieve.Run) if not name.startswith("_")} <= covered


def test_the_results_have_wavelets_lines_arches_and_every_status(analyses):
    runs = {key: chirpsieve.Run(analyses[key[0]][0] / key[1]) for key in RESULTS}
    assert {run.status for run in runs.values()} == {"converged", "unconverged", "unfinished"}
    for name, column in [
        ("automatic", "n_wavelets_L1"),
        ("automatic", "n_lines_H1"),
        ("precessing", "n_wavelets_L1"),
        ("signal", "n_signal_wavelets"),
        ("arches", "n_arches_H1"),
    ]:
        assert runs[name, "finished"].samples[column].min() >= 1


@pytest.mark.parametrize("mode", digests.CLEAN_OPTIONS)
@pytest.mark.parametrize(("name", "stage"), [key for key in RESULTS if key[0] != "aligned"])
def test_clean_writes_the_released_strain(analyses, name, stage, mode, tmp_path):
    directory, expected = analyses[name]
    run_command("clean", directory / stage, "--out", tmp_path, *digests.CLEAN_OPTIONS[mode])
    expected_files = expected["results"][stage]["clean"][mode]
    assert expected_files
    assert_contains(digests.digest_strain_files(tmp_path), expected_files, COMPUTED_TOLERANCE)


def test_clean_reads_the_input_file_again_after_a_move(analyses, tmp_path):
    directory, expected = analyses["arches"]
    run_command(
        "clean", directory / "finished", "--whole", "--config-folder", directory, "--out", tmp_path
    )
    # The run kept the whole of this short file.
    expected_files = expected["results"]["finished"]["clean"]["median"]
    assert_contains(digests.digest_strain_files(tmp_path), expected_files, COMPUTED_TOLERANCE)


@pytest.mark.parametrize("name", ["automatic", "aligned", "precessing"])
def test_compare_writes_the_released_shifts(analyses, name, tmp_path):
    directory, expected = analyses[name]
    runs = [directory / stage for stage in expected["compared"]]
    run_command("compare", *runs, "--labels", "a", "b", "--out", tmp_path)
    assert_contains(digests.read_shifts(tmp_path), expected["shifts"], COMPUTED_TOLERANCE)
    assert "img" in ParsedPage(tmp_path / "compare.html").tags
    assert (tmp_path / "compare.png").exists()


@pytest.mark.parametrize(("name", "stage"), RESULTS)
def test_report_renders_the_figures(analyses, name, stage, tmp_path):
    directory, expected = analyses[name]
    members = expected["results"][stage]["members"]
    run_command("report", directory / stage, "--out", tmp_path)
    page = ParsedPage(tmp_path / "report.html")
    assert members["config"]["name"] in page.text
    assert members["status"] in page.text.lower()
    expected_figures = {"strain", "qscan", "psd", "traces"}
    if "cbc" in members["config"]["models"]:
        expected_figures |= {"corner", "sky"}
    assert expected_figures <= {path.stem for path in tmp_path.glob("figures/*.png")}
    assert page.tags.count("img") >= len(expected_figures)
