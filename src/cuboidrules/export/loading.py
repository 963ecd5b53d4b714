"""Loads saved models of any kind."""

from collections.abc import Callable
from typing import Any

from cuboidrules.export.json_clusters import read_clusters
from cuboidrules.export.json_document import Document, read_document
from cuboidrules.export.json_lists import read_forest, read_list
from cuboidrules.export.json_scorecards import read_scorecard
from cuboidrules.models.model import Model

_READERS: dict[str, Callable[[Document, dict[str, Any]], Model]] = {
    "list": read_list,
    "scorecard": read_scorecard,
    "forest": read_forest,
    "nearest": read_clusters,
}


def from_json(text: str | bytes) -> Any:
    """Load what `to_json` wrote, in this release or an earlier one. No code is ever run.

    Parameters
    ----------
    text : str or bytes
        The JSON itself, not a file's name.

    Returns
    -------
    RuleList, Scorecard, RuleForest or ClusterRules

    Raises
    ------
    ValueError
        If the JSON is no such model. The message says where the fault is.
    """
    try:
        document = read_document(text)
        return _READERS[document.kind](document, document.model)
    except RecursionError:
        problem = "it is nested too deeply"
    except ValueError as error:
        problem = str(error).removesuffix(".")
    raise ValueError(f"This JSON cannot be loaded as rules: {problem}.")
