"""The noise model's part in the products."""

from typing import override

from chirpsieve.models.result import Result
from chirpsieve.models.summary import ResidualTest, Summary


class NoiseSummary(Summary):
    """Intervals of each detector's mean ln PSD, and advice on a residual of the wrong variance."""

    name = "noise"

    @override
    def get_residual_advice(self, result: Result, detector: str, test: ResidualTest) -> str | None:
        if test != "anderson_darling":
            return None
        if self.name not in result.config["models"]:
            return f"check {detector}'s psd or asd, or add noise to models"
        return f"look at the spectrum; narrow {detector}'s band, or add to segment.notches"
