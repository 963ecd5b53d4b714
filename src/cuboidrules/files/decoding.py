"""Brings any input to a plain local file, which can be read more than once."""

import codecs
import shutil
import sys
from pathlib import Path

import charset_normalizer
import pyarrow as pa

_BLOCK = 1 << 20


def local_file(path: str, scratch: Path) -> Path:
    """Copy standard input (`-`), pipes and compressed files to the scratch folder."""
    copy = scratch / "input"
    if path == "-":
        stream = sys.stdin.buffer
    elif path.lower().endswith((".gz", ".bz2", ".zst")):
        stream = pa.input_stream(path)
    elif Path(path).is_file():
        return Path(path)
    else:
        stream = open(path, "rb")  # noqa: SIM115
    with stream, copy.open("wb") as out:
        shutil.copyfileobj(stream, out, _BLOCK)
    return copy


def as_utf8(path: Path, encoding: str | None, scratch: Path) -> tuple[Path, str]:
    """The file as UTF-8, and the name of the encoding that it had."""
    try:
        encoding = codecs.lookup(encoding or _encoding(path)).name
    except LookupError:
        raise ValueError(f"--encoding does not know {encoding!r}. Try cp1252 or utf-8.") from None
    if encoding in ("ascii", "utf-8"):
        return path, "utf-8"
    copy = scratch / "utf-8"
    with (
        path.open(encoding=encoding, newline="") as text,
        copy.open("w", encoding="utf-8", newline="") as out,
    ):
        shutil.copyfileobj(text, out, _BLOCK)
    return copy, encoding


def _encoding(path: Path) -> str:
    """Only bytes beyond ASCII tell encodings apart, and the first may come late."""
    with path.open("rb") as file:
        while (block := file.read(_BLOCK)) and block.isascii():
            pass
        while block[-1:] >= b"\x80" and (rest := file.read(2)):  # End on a whole character.
            block += rest
    candidates = ["ascii", "utf_8", "utf_16", "cp1252"]
    found = charset_normalizer.from_bytes(block, cp_isolation=candidates, threshold=1)
    if not found:
        raise UnicodeError
    # Nearly any bytes are valid cp1252, so it ranks last however well it reads.
    return min((match.encoding for match in found), key=candidates.index)
