"""Parquet files, and folders of them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet
lazy import pyarrow.dataset as ds

from cuboidrules.files.source import Cells, Source, numbered
from cuboidrules.tables.frames import stored_index

_BATCH_CELLS = 2_000_000
# Such a folder keeps the files of deleted rows, and only its log tells them from the others.
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_WHOLE_KEY = re.compile(r"0|-?[1-9]\d{0,17}|__HIVE_DEFAULT_PARTITION__")
_SETTINGS = {"coerce_int96_timestamp_unit": "us"}  # Spark's year 9999 overflows nanoseconds.


def open_parquet(path: Path) -> Source:
    if path.is_dir():
        folder = _open_folder(path)
        schema, n_rows = folder.schema, folder.count_rows()
    else:
        with pyarrow.parquet.ParquetFile(path, **_SETTINGS) as file:
            schema, n_rows = file.schema_arrow, file.metadata.num_rows
    size = max(1, _BATCH_CELLS // max(len(schema), 1))

    def batches() -> Iterator[Cells]:
        if path.is_dir():
            yield from numbered(folder.to_batches(batch_size=size, batch_readahead=1), schema)
        else:
            buffers = {"pre_buffer": False, "buffer_size": 1 << 16}
            with pyarrow.parquet.ParquetFile(path, **buffers, **_SETTINGS) as file:
                yield from numbered(file.iter_batches(size), schema)

    index = dict.fromkeys(stored_index(schema), "the index that pandas stored")
    return Source("Parquet", schema.names, batches, typed=True, estimated_rows=n_rows, aside=index)


def _open_folder(path: Path) -> pyarrow.dataset.Dataset:
    for log, system in _LOGS.items():
        if any(path.rglob(log)) or any(any(up.glob(log)) for up in path.resolve().parents[:3]):
            raise ValueError(
                f"This is a table of {system}, whose files may hold deleted rows. Read it with "
                f"{system}'s own library, or export it as Parquet."
            )
    parquet = ds.ParquetFileFormat(read_options=_SETTINGS)
    try:
        names = ds.dataset(path, format=parquet).files
        if not names:
            raise pa.ArrowInvalid("it is empty")
        names.sort(key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))  # 2, then 10.
        # The first file alone may lack a column, or have no type for an empty one.
        parts = ds.dataset(names, format=parquet).get_fragments()
        stored = pa.unify_schemas([p.physical_schema for p in parts], promote_options="permissive")
        keys = [key for key in _keys(path, names) if key.name not in stored.names]
        return ds.dataset(
            names,
            pa.schema([*stored, *keys], stored.metadata),
            parquet,
            partitioning=ds.partitioning(pa.schema(keys), flavor="hive"),
            partition_base_dir=str(path),
        )
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise ValueError(f"A folder must hold the Parquet files of one table: {error}") from None


def _keys(path: Path, names: list[str]) -> Iterator[pa.Field]:
    """The columns that folder names such as year=2024 give. A code such as 01067 stays text."""
    values = defaultdict(set)
    for name in names:
        for folder in Path(os.path.relpath(name, path)).parent.parts:
            key, sign, value = folder.partition("=")
            if sign:
                values[unquote(key)].add(value)
    for key, texts in values.items():
        yield pa.field(key, pa.int64() if all(map(_WHOLE_KEY.fullmatch, texts)) else pa.string())
