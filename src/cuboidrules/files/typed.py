"""Parquet and ARFF, which declare their own names and types."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from cuboidrules.files.source import Cells, Source

_BATCH_CELLS = 2_000_000
_DATE_ATTRIBUTE = re.compile(
    r"""^([ \t]*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+)date\b(.*)$""", re.IGNORECASE | re.MULTILINE
)


def open_parquet(path: Path) -> Source:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        schema, n_rows = file.schema_arrow, file.metadata.num_rows

    def batches() -> Iterator[Cells]:
        if not n_rows:
            yield Cells([pa.array([], field.type) for field in schema], np.arange(0))
        next_row = 1
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 16) as file:
            for batch in file.iter_batches(max(1, _BATCH_CELLS // len(schema))):
                yield Cells(batch.columns, np.arange(next_row, next_row + len(batch)))
                next_row += len(batch)

    return Source("Parquet", schema.names, batches, typed=True, estimated_rows=n_rows)


def open_arff(path: Path) -> Source:
    import arff

    text = path.read_text(encoding="utf-8-sig")
    date_orders = {
        match[2].strip("'\""): _date_order(match[3]) for match in _DATE_ATTRIBUTE.finditer(text)
    }
    # The parser has no dates, and it cuts the decimals off values of an integer attribute.
    text = _DATE_ATTRIBUTE.sub(r"\1string", text)
    text = re.sub(r"(?im)^([ \t]*@attribute\s.*\s)(integer|real)\s*(\[.*\])?$", r"\1numeric", text)
    text = re.sub(r"(?im)^[ \t]*(@relation|@attribute)\s+", r"\1 ", text)
    try:
        content = arff.loads(text)
    except arff.ArffException as error:
        raise ValueError(f"This ARFF file is damaged: {error}") from error
    data = content["data"]
    columns = [
        pa.array([row[place] for row in data], pa.float64() if kind == "NUMERIC" else pa.string())
        for place, (_, kind) in enumerate(content["attributes"])
    ]
    cells = Cells(columns, np.arange(1, len(data) + 1))
    return Source(
        "ARFF",
        [name for name, _ in content["attributes"]],
        lambda: iter([cells]),
        typed=True,
        date_orders=date_orders,
        estimated_rows=len(data),
    )


def _date_order(pattern: str) -> str | None:
    return {"d": "dmy", "M": "mdy"}.get(pattern.strip(" \t'\"")[:1])
