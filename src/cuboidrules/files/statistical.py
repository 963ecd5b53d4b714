"""The files of SAS and Stata, as pandas reads them."""

import re
import struct
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
lazy from pandas.io.sas.sas_constants import sas_date_formats, sas_datetime_formats

from cuboidrules.files.decoding import encoding_of
from cuboidrules.files.source import Cells, Source

_SPSS = rb"\$FL[23]@\(#\)|.{0,200}SPSS PORT FILE"
_CARD = 80  # A transport file is padded with spaces to a multiple of this.


def open_statistical(path: Path, start: bytes, encoding: str | None) -> Source | None:
    """The file, if its first bytes are those of such a program."""
    if re.match(_SPSS, start, re.DOTALL):
        raise ValueError(
            "This is an SPSS file, which is not read. In SPSS, save it as CSV, Excel or Stata."
        )
    for mark, (name, read) in _FORMATS.items():
        if re.match(mark, start):
            try:
                frame = read(path, encoding)
            except UnicodeError:
                raise
            except (ValueError, LookupError, TypeError, OSError, struct.error) as error:
                raise ValueError(f"This {name} file cannot be read: {error}") from None
            return _source(name, frame)
    return None


def _source(name: str, frame: pd.DataFrame) -> Source:
    # These programs have no missing text but the empty one.
    frame = frame.apply(lambda cells: cells.mask(cells == "") if cells.dtype.kind == "O" else cells)
    table = pa.Table.from_pandas(frame, preserve_index=False)
    cells = Cells([column.combine_chunks() for column in table.columns], np.arange(len(frame)) + 1)
    return Source.of_cells(name, list(frame), cells, typed=True)


def _read_stata(path: Path, encoding: str | None) -> pd.DataFrame:
    # pandas refuses two codes with one label, and makes a category of a quantity with one label.
    with pd.read_stata(path, convert_categoricals=False, iterator=True) as reader:
        frame, labels = reader.read(), reader.value_labels()
        for name, label_set in zip(list(frame), reader._lbllist, strict=True):
            if label_set in labels:
                frame[name] = _labelled(frame[name], labels[label_set])
    return frame


def _labelled(codes: pd.Series, labels: Mapping[int, str]) -> pd.Series:
    """A column holds symbols, unless it has more values without a label than there are labels."""
    values = codes.dropna().unique()
    if sum(value not in labels for value in values) > len(labels):
        return codes
    symbols = {value: labels.get(value, f"{value:g}") for value in values}
    return codes.map(symbols).astype("category")


def _read_sas(path: Path, encoding: str | None) -> pd.DataFrame:
    return pd.read_sas(path, format="sas7bdat", encoding=encoding or "infer")


def _read_transport(path: Path, encoding: str | None) -> pd.DataFrame:
    data = path.read_bytes()
    if data.count(b"HEADER RECORD*******MEMBER ") > 1:
        raise ValueError("it holds several tables. Export one of them alone.")
    with pd.read_sas(path, format="xport", encoding=None, iterator=True) as reader:
        # pandas takes blank cells near the end for padding, and so loses rows.
        end = max(len(data.rstrip(b" ")), len(data) - _CARD + 1)
        reader.nobs = -((reader.record_start - end) // reader.record_length)
        frame = reader.read() if reader.nobs > 0 else pd.DataFrame(columns=reader.columns)
    texts = [name for name, f in zip(frame, reader.fields, strict=True) if f["ntype"] == "char"]
    written = b" ".join(cell for name in texts for cell in frame[name].unique())
    encoding = encoding or encoding_of(written)
    for name, field in zip(list(frame), reader.fields, strict=True):
        if name in texts:
            frame[name] = frame[name].str.decode(encoding)
            continue
        numbers = frame[name].mask(frame[name].abs() == 2.0**-260, 0)  # So pandas reads a zero.
        form = field["nform"].decode().upper()
        unit = "D" if form in sas_date_formats else "s" if form in sas_datetime_formats else None
        frame[name] = _times(numbers, unit) if unit else numbers
    return frame


def _times(counts: pd.Series, unit: str) -> np.ndarray:
    milliseconds = (counts * (86_400_000 if unit == "D" else 1000)).round().to_numpy(float)
    return np.datetime64("1960-01-01") + milliseconds.astype("timedelta64[ms]")


_FORMATS = {
    rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01": ("Stata", _read_stata),
    rb"\x00{12}\xc2\xea\x81\x60": ("SAS", _read_sas),
    rb"HEADER RECORD\*{7}LIB|\*\*COMPRESSED\*\*": ("SAS transport", _read_transport),
}
