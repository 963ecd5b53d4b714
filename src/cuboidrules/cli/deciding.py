"""`cuboidrules decide`, and the same flags of `fit`."""

from typing import Any

from cuboidrules.cli.flags import Decision, pairs
from cuboidrules.cli.models import find_label, load_model, model_json, model_text, require_printed
from cuboidrules.cli.outputs import check_outputs, save_text
from cuboidrules.models.literals import read_number


def run(model: str, decision: Decision, out: str | None) -> None:
    if not decision.given:
        raise ValueError("Pass one of --threshold, --costs and --budget.")
    check_outputs([out], [model], ["JSON"])
    rules, options = load_model(model)
    require_printed(rules, "decide")
    rules = decided(rules, decision)
    if out != "-":
        print(model_text(rules))
    if out:
        save_text(model_json(rules, options.habits), out)


def decided(rules: Any, decision: Decision) -> Any:
    """The model with the cut-off that the flags choose, if they choose one."""
    given = decision.given
    if "costs" in given:
        entries = pairs(given["costs"], "--costs", "bad=5,good=1")
        given["costs"] = {_mistake(key, rules.classes): _cost(cost) for key, cost in entries}
    return rules.decide(**given) if given else rules


def _mistake(text: str, classes: tuple[Any, ...] | None) -> Any:
    """A true class, or `TRUE:PREDICTED`."""
    true, colon, predicted = text.partition(":")
    if not colon or text in (classes or ()):
        return find_label(text, classes, "--costs")
    return find_label(true, classes, "--costs"), find_label(predicted, classes, "--costs")


def _cost(text: str) -> float:
    if (cost := read_number(text)) is None:
        raise ValueError(f"--costs takes numbers, as in bad=5,good=1, not {text!r}.")
    return cost
