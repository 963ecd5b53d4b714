"""Brings any input to a plain local file, which can be read more than once."""

import codecs
import re
import shutil
import sys
import zipfile
from collections.abc import Callable
from compression import bz2, gzip, lzma, zlib
from pathlib import Path
from typing import Any

import pyarrow as pa
from charset_normalizer import from_bytes

_BLOCK = 1 << 20
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
# No Western text has these, but other code pages read as Windows-1252 do: £ód, Ìîñêâà, ±±¾©.
_GARBLED = re.compile(
    r"([^\x00-\x7f\xa0])(?!\1\1)[^\x00-\x7f\xa0]{3}"
    r"|[£¥¼¾³¹][ß-ÿ]|[a-zß-ÿ][¥¦¨¬¯¹³¿¡ƒ„†‡][a-zß-ÿ]"
)


def local_file(path: str, scratch: Path) -> Path:
    """Copy standard input (`-`), pipes and compressed files to the scratch folder."""
    file = Path(path)
    if path == "-" or not file.is_file():
        file = _copied(sys.stdin.buffer if path == "-" else file.open("rb"), scratch / "input")
    with file.open("rb") as stream:
        start = stream.read(10)
    unpack = next((opener for mark, opener in _PACKED.items() if re.match(mark, start, re.S)), None)
    try:
        packed = unpack and unpack(file)
        return _copied(packed, scratch / "unpacked") if packed else file
    except RuntimeError:  # So zipfile reports a password, and a method that it lacks.
        raise ValueError(
            "This archive needs a password, or a method such as Deflate64. Unpack it first."
        ) from None
    except (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(
            f"This workbook or compressed file cannot be unpacked ({error})."
        ) from None


def _copied(stream: Any, copy: Path) -> Path:
    with stream, copy.open("wb") as out:
        shutil.copyfileobj(stream, out, _BLOCK)
    return copy


def _zipped_table(path: Path) -> Any:
    """The one file in an archive. Workbooks are archives too, and give None."""
    with zipfile.ZipFile(path) as archive:
        names = [
            name for name in archive.namelist() if not re.search(r"^__MACOSX|(^|/)(\.|$)", name)
        ]
        if {"[Content_Types].xml", "mimetype"} & set(names):
            return None
        if len(names) != 1:
            raise ValueError(f"The archive holds {len(names)} files. Unpack it, and name one.")
        return archive.open(names[0])


_PACKED: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(path, "zstd"),
    rb"PK\x03\x04": _zipped_table,
}


def as_utf8(path: Path, encoding: str | None, scratch: Path) -> tuple[Path, str]:
    """The file as UTF-8, and the name of the encoding that it had."""
    try:
        encoding = codecs.lookup(encoding or _encoding(path)).name
    except LookupError:
        raise ValueError(f"--encoding does not know {encoding!r}. Try cp1252 or utf-8.") from None
    if encoding in ("ascii", "utf-8"):
        return path, "utf-8"
    recoded = pa.transcoding_input_stream(pa.OSFile(str(path)), encoding, "utf-8")
    return _copied(recoded, scratch / "utf-8"), encoding


def unknown_encoding() -> ValueError:
    known = "UTF-8, UTF-16 or Windows-1252"
    return ValueError(f"The file is not in {known}. Pass --encoding, such as cp1250.")


def read_text(path: Path) -> str:
    """A small file's text, such as rules that a shell saved as UTF-16."""
    return path.read_text(encoding=_encoding(path)).removeprefix("\ufeff")


def _encoding(path: Path) -> str:
    """Only bytes beyond ASCII tell encodings apart, and the first may come late."""
    with path.open("rb") as file:
        while (block := file.read(_BLOCK)) and block.isascii():
            pass
        while block[-1:] >= b"\x80" and (rest := file.read(2)):  # End on a whole character.
            block += rest
    return encoding_of(block)


def encoding_of(block: bytes) -> str:
    found = from_bytes(block, cp_isolation=_ENCODINGS, threshold=1)
    # Nearly any bytes are valid cp1252, so it ranks last however well it reads.
    best = min(found, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None or (best.encoding == "cp1252" and _GARBLED.search(str(best))):
        raise UnicodeError
    return best.encoding
