"""What every file format gives: named columns of cells, as they were written."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa


@dataclass(frozen=True)
class Cells:
    """A run of rows. Columns are text, unless the format itself has types."""

    columns: Sequence[pa.Array]
    rows: np.ndarray  # Each row's number in the file, as a spreadsheet would show it.

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice) -> Cells:
        return Cells([column[rows] for column in self.columns], self.rows[rows])

    def take(self, positions: np.ndarray) -> Cells:
        return Cells([column.take(positions) for column in self.columns], self.rows[positions])

    def texts(self, position: int) -> list[str]:
        values = (column[position].as_py() for column in self.columns)
        return ["" if value is None else str(value).strip() for value in values]

    @staticmethod
    def of_texts(records: Sequence[Sequence[str]], rows: Sequence[int], width: int) -> Cells:
        """Pad or cut each record to `width`."""
        columns = [
            pa.array([cells[place] if place < len(cells) else "" for cells in records], pa.string())
            for place in range(width)
        ]
        return Cells(columns, np.array(rows, dtype=np.int64))

    @staticmethod
    def join(runs: Sequence[Cells]) -> Cells:
        if len(runs) == 1:
            return runs[0]
        parts = zip(*(run.columns for run in runs), strict=True)
        columns = [pa.chunked_array(part).combine_chunks() for part in parts]
        return Cells(columns, np.concatenate([run.rows for run in runs]))


@dataclass
class Source:
    """An opened file. `batches` starts from the first row each time that it is called."""

    description: str
    header: list[str]
    batches: Callable[[], Iterator[Cells]]
    notes: dict[str, str] = field(default_factory=dict)  # By topic, so a second pass adds none.
    delimiter: str | None = None
    encoding: str = "utf-8"  # The one to write in, so that the file's own program can read it.
    typed: bool = False  # The format declares its types: text is read as in a frame.
    aside: dict[str, str] = field(default_factory=dict)  # Columns that are no inputs, and why.
    unreadable: dict[int, str] = field(default_factory=dict)  # By position, the error of a column.
    estimated_rows: int | None = None

    @staticmethod
    def of_cells(description: str, header: list[str], cells: Cells, **more: Any) -> Source:
        """A file that has been read whole."""
        return Source(description, header, lambda: iter([cells]), estimated_rows=len(cells), **more)
