"""The cold chains' samples, in bounded memory."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from chirpsieve.models.model import Columns
from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import FloatArray

# Limits for all ladders together, raised for a high target or for very many ladders.
_MAX_ROWS, _ROWS_PER_EFFECTIVE_SAMPLE, _ROWS_PER_LADDER = 65_536, 16, 512
_MAX_DRAWS, _DRAWS_PER_LADDER = 1024, 16


@dataclass
class Samples:
    """Every ladder's samples from sweep 0. At a limit, they are thinned and their stride doubles.

    Attributes:
        rows: By ladder, row and column, one row every `row_stride` sweeps.
        draws: By ladder, all parameters every `draw_stride` sweeps.
    """

    ladder_count: int
    sweep_count: int = 0
    row_stride: int = 1
    draw_stride: int = 1
    column_names: list[str] = field(default_factory=list)
    rows: FloatArray = field(default_factory=lambda: np.empty((0, 0, 0)))
    draws: list[list[Parameters]] = field(default_factory=list)

    def clear(self) -> None:
        """Discard all samples."""
        vars(self).update(vars(Samples(self.ladder_count)))

    def append_sweeps(
        self,
        sweep_count: int,
        rows: list[list[Columns]],
        draws: list[list[Parameters]],
        target: int,
    ) -> None:
        """Append each ladder's `rows` and `draws` from `sweep_count` more sweeps.

        `target`, the run's number of effective samples, sets the limit on the rows.
        """
        ladder_count = self.ladder_count
        if not self.sweep_count:
            self.column_names = list(rows[0][0])
            self.rows = np.empty((ladder_count, 0, len(self.column_names)))
            self.draws = [[] for _ in range(ladder_count)]
        self.sweep_count += sweep_count
        table = np.array([[list(row.values()) for row in ladder] for ladder in rows])
        self.rows = np.hstack([self.rows, table.reshape(ladder_count, -1, len(self.column_names))])
        self.draws = [old + new for old, new in zip(self.draws, draws, strict=True)]
        max_rows = max(_MAX_ROWS, _ROWS_PER_EFFECTIVE_SAMPLE * target) // ladder_count
        while self.rows.shape[1] > max(max_rows, _ROWS_PER_LADDER):
            self.rows, self.row_stride = self.rows[:, ::2], 2 * self.row_stride
        while len(self.draws[0]) > max(_MAX_DRAWS // ladder_count, _DRAWS_PER_LADDER):
            self.draws, self.draw_stride = [x[::2] for x in self.draws], 2 * self.draw_stride

    def get_column(self, name: str) -> FloatArray:
        """The column `name`, by ladder and row."""
        return self.rows[:, :, self.column_names.index(name)]

    def create_table(self, integer_columns: Collection[str]) -> np.ndarray:
        """All rows as a structured array, ladder after ladder, with `integer_columns` as such."""
        fields = [(name, int if name in integer_columns else float) for name in self.column_names]
        table = np.empty(self.rows.shape[:2], dtype=[*fields, ("ladder", int), ("sweep", int)])
        for name in self.column_names:
            table[name] = self.get_column(name)
        table["ladder"] = np.arange(self.ladder_count)[:, None]
        table["sweep"] = np.arange(self.rows.shape[1]) * self.row_stride
        return table.ravel()
