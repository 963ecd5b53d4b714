"""Class labels as JSON scalars, with the name of the type that they go back to."""

import datetime
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

_PLAIN = {str, int, float, bool}

# Types that JSON lacks, by name: how each is written as text, and read back.
_AS_TEXT: dict[str, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    "date": (str, datetime.date.fromisoformat),
    "time": (str, datetime.time.fromisoformat),
    "datetime": (datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "timedelta": (str, lambda text: pd.Timedelta(text).to_pytimedelta()),
    "Timestamp": (pd.Timestamp.isoformat, pd.Timestamp),
    "Timedelta": (pd.Timedelta.isoformat, pd.Timedelta),
    "Decimal": (str, Decimal),
    "bytes": (bytes.hex, bytes.fromhex),
}


def encode_classes(classes: Sequence[Any]) -> dict[str, Any]:
    """The document's `classes`, and its `label_type` and `label_zone` where they are needed."""
    types = {type(label) for label in classes}
    first = classes[0]
    if len(types) == 1 and isinstance(first, np.generic) and first.dtype.kind in "biufUMm":
        kind = first.dtype.kind
        array = np.array(classes)
        stored = array.astype({"M": str, "m": np.int64}.get(kind, array.dtype)).tolist()
        return {"classes": stored, "label_type": "str" if kind == "U" else array.dtype.name}

    labels = [label.item() if isinstance(label, np.generic) else label for label in classes]
    names = {type(label).__name__ for label in labels}
    if all(isinstance(label, tuple(_PLAIN)) for label in labels):
        return {"classes": labels}
    if len(names) > 1 or not names <= _AS_TEXT.keys():
        raise TypeError(
            f"JSON cannot hold labels of type {', '.join(sorted(names))}. "
            "Fit on labels that are text, numbers, booleans or dates."
        )
    name = names.pop()
    entries = {"classes": [_AS_TEXT[name][0](label) for label in labels], "label_type": name}
    zone = getattr(first, "tzinfo", None)
    key = getattr(zone, "key", None) or getattr(zone, "zone", None)  # pandas 2 uses pytz.
    return entries | {"label_zone": key} if key else entries


def decode_classes(document: dict[str, Any]) -> tuple[Any, ...]:
    """The inverse of `encode_classes`, on a document that the schema has passed."""
    stored, name = document["classes"], document.get("label_type")
    if name is None:
        return tuple(stored)
    try:
        if name in _AS_TEXT:
            labels = [_AS_TEXT[name][1](text) for text in stored]
        else:
            with np.errstate(all="raise"):
                labels = list(np.array(stored, dtype=name))
        if "label_zone" in document:
            labels = [label.astimezone(ZoneInfo(document["label_zone"])) for label in labels]
        # Conversions are lenient: 1.5 would become 1, and "today" a date.
        faithful = encode_classes(labels)["classes"] == stored and not pd.isna(labels).any()
    except ValueError, TypeError, ArithmeticError, AttributeError, LookupError, OSError:
        faithful = False
    if not faithful:
        raise ValueError(f"its classes are not all labels of type {name}")
    return tuple(labels)
