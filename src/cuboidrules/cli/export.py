"""`cuboidrules export`."""

from typing import Any

from cuboidrules.cli.models import find_label, load_model, model_text, require_printed
from cuboidrules.cli.outputs import check_outputs, save_text
from cuboidrules.export.outputs import needs_label
from cuboidrules.tables.words import listed

_SETTINGS = {"sql": ("dialect", "output", "label", "quote"), "python": ("output", "label")}


def run(model: str, form: str, out: str | None, include_rows: bool, **flags: Any) -> None:
    settings = {name: value for name, value in flags.items() if value is not None}
    for name in settings:
        if name not in _SETTINGS.get(form, ()):
            raise ValueError(f"--{name} does not apply to --to {form}.")
    check_outputs([out], [model])
    rules, _ = load_model(model)
    if form == "text":
        save_text(model_text(rules, include_rows), out)
        return
    require_printed(rules, f"--to {form}")
    classes, output = rules.classes or (), settings.get("output")
    if "label" in settings and classes:
        settings["label"] = find_label(settings["label"], classes, "--label")
        settings.setdefault("output", "proba")
    elif needs_label(rules) and (output == "proba" or (output == "points" and len(classes) > 2)):
        raise ValueError(f"--output {output} needs --label CLASS, one of {listed(classes)}.")
    save_text(getattr(rules, f"to_{form}")(**settings), out)
