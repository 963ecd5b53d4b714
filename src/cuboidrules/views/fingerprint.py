"""A short hash by which a reader can tell that two documents are about the same model."""

import hashlib
import json
from typing import Any

_DIGITS = 16
# These are named, and not those that decide, so that no new entry of the format is overlooked.
_IDLE_ENTRIES = {
    *("format", "version", "target", "provenance", "event", "class_weights", "recounted"),
    *("counts", "rows", "weight", "mean", "std", "cluster"),
}


def fingerprint(model: Any) -> str | None:
    """Of what decides predictions and probabilities. None if JSON cannot hold the labels."""
    try:
        text = model.to_json()
    except TypeError:
        return None
    document = json.loads(text, parse_int=float, object_hook=_deciding_entries)
    document["columns"] = [own for own in document["columns"] if own["name"] in model.columns]
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:_DIGITS]


def _deciding_entries(entries: dict[str, Any]) -> dict[str, Any]:
    return {name: entry for name, entry in entries.items() if name not in _IDLE_ENTRIES}
