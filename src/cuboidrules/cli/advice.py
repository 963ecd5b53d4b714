"""The library's advice names Python, which a user of the command knows as flags."""

import re
import shlex

# Exactly as the library spells them. A test finds each in its source.
REMEDIES = {
    "include_rows=True": "--include-rows",
    "decide with a threshold, costs or a budget": "--threshold, --costs or --budget",
    ": rules = rules.recount(X, y)": ", with evaluate --recount",
    ": card = card.recount(X, y)": ", with evaluate --recount",
}
PARAMETERS = {
    "pos_label": "--pos-label",
    "min_rows": "--min-rows",
    "max_rules": "--max-rules",
    "max_conditions": "--max-conditions",
    "fixed_rules": "--fixed-rules",
    "linear_terms": "--linear-terms",
    "monotonic_cst": "--monotone",
}


def in_flags(advice: str) -> str:
    for remedy, flags in REMEDIES.items():
        advice = advice.replace(remedy, flags)
    if found := re.fullmatch(r"(.*, fit again) without the column (.+)\.", advice):
        return f"{found[1]} with --ignore {shlex.quote(found[2])}"
    # A word before a quote is the user's own, such as a column's name.
    return re.sub(r"\w++(?!')", lambda word: PARAMETERS.get(word[0], word[0]), advice)
