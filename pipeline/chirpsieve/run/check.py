"""`chirpsieve check`: all that a run would refuse, found without MPI or sampling."""

from pathlib import Path

from chirpsieve.config.schema import Config
from chirpsieve.models.joint.defaults import resolve_inputs
from chirpsieve.models.registry import get_definitions


def check_config(config: Config, config_directory: Path) -> str:
    """Read and condition the data of `config`, and describe them. Nothing is written.

    Relative paths start in `config_directory`.
    """
    inputs = resolve_inputs(config, config_directory)
    resolved, segment = inputs.config, inputs.segment
    lines = [
        f"{resolved.name}: the config and its data are fit to run",
        f"models: {' + '.join(resolved.models)}",
        f"segment: GPS {segment.start:.3f} to {segment.start + segment.duration:.3f}",
    ]
    for name, strain in inputs.strains.items():
        detector = resolved.detectors[name]
        lines.append(
            f"{name}: {'simulated' if detector.is_simulated else 'read'} at "
            f"{strain.rate:g} Hz from GPS {strain.start:.3f} to {strain.end:.3f}; "
            f"analysed from {detector.band[0]:g} to {detector.band[1]:g} Hz"
        )
    for definition in get_definitions(resolved.models).values():
        lines += definition.initializer.describe_settings(config, resolved)
    return "\n".join(lines)
