"""The coherent wavelets' part in the products."""

from collections.abc import Iterator
from typing import Any, override

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.models.intervals import compute_interval
from chirpsieve.models.model import Model
from chirpsieve.models.result import Result
from chirpsieve.models.summary import COHERENT_FLAG_KIND, ComponentCount, Flag, Row, Summary, Table

# Noise alone gives wavelets below this network SNR.
_MIN_SNR = 6.0


class SignalSummary(Summary):
    """The probability of a coherent signal, its SNRs and its direction."""

    name = "signal"
    color_index = 2
    sky_columns = ("signal_ra", "signal_dec")

    @override
    def summarize(self, result: Result, model: Model[Any]) -> dict[str, Any]:
        samples, counts = result.samples, result.samples["n_signal_wavelets"]
        names = ["snr", *(f"snr_{x}" for x in result.segment.detectors), "ra", "dec", "ellipticity"]
        entry = {"probability": float(np.mean(counts > 0)), "wavelets": compute_interval(counts)}
        return {"signal": entry | {x: compute_interval(samples[f"signal_{x}"]) for x in names}}

    @override
    def list_counts(self, result: Result) -> list[ComponentCount]:
        cap = result.config["signal"]["max_wavelets"]
        return [
            ComponentCount(
                subject=self.name,
                component="wavelet",
                samples=result.samples["n_signal_wavelets"],
                cap=cap,
                cap_key="signal.max_wavelets",
                caption=f"The signal has at most {cap}.",
            )
        ]

    @override
    def find_flags(self, result: Result, config: Config) -> Iterator[Flag]:
        samples, segment = result.samples, result.segment
        if "cbc" in config.models and np.mean(samples["signal_snr"] > _MIN_SNR) > 0.5:
            power = np.square(result.reconstructions[self.name].band[1], dtype=float).sum(axis=0)
            time = segment.start + segment.duration * power.argmax() / power.size
            yield Flag(
                COHERENT_FLAG_KIND,
                self.name,
                f"coherent power of SNR {np.median(samples['signal_snr']):.1f} at GPS {time:.2f} "
                "is not part of the binary, and stays in the cleaned strain",
                "if it is another merger, analyse that time too; if it lies on this one, try a "
                "more complete cbc.approximant",
            )

    @override
    def create_table(self, result: Result) -> Table:
        entry = result.summary["signal"]
        title = "Coherent wavelets" + (" beside the binary" if "binary" in result.summary else "")
        rows: list[Row] = [
            ["Probability of at least one", f"{entry['probability']:.2f}"],
            ["Number, median", f"{entry['wavelets']['median']:.0f}"],
            ["Network SNR", entry["snr"]],
            *([f"SNR in {x}", entry[f"snr_{x}"]] for x in result.segment.detectors),
        ]
        return Table([title, "Median, 90%"], rows)
