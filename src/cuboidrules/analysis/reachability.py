"""Finds the rules that no row at all could reach, by logic alone."""

from cuboidrules.models.rule_list import RuleList
from cuboidrules.models.slots import cut_into_slots

# The question is as hard as satisfiability, so the comparisons of rules are limited.
_MOST_STEPS = 1_000_000
_MOST_STEPS_PER_RULE = 50_000


def unreachable_rules(model: RuleList) -> list[int]:
    """The rules that contradict themselves, or whose every row an earlier rule takes.

    ELSE is `len(model.rules)`. A listed rule is certainly dead. In a list too tangled to settle
    within a second, a dead one may go unlisted.
    """
    rules = model._all_rules
    suspects = [i for i, rule in enumerate(rules) if rule.tally is None or not rule.tally.n_rows]
    if not suspects or model._unordered_fields:
        return []
    slots = cut_into_slots([rule.conditions for rule in rules], model.schema)
    column_masks = {column.field.name: column.possible for column in slots.columns}
    boxes = [
        (passing, [column_masks[name] for name in dict.fromkeys(c.column for c in rule.conditions)])
        for rule, passing in zip(rules, slots.passing, strict=True)
    ]
    dead, steps_left = [], _MOST_STEPS
    for index in suspects:
        box, masks = boxes[index]
        allowed = min(steps_left, _MOST_STEPS_PER_RULE)
        is_covered, steps = _is_covered(box, boxes, index, allowed)
        steps_left -= steps
        if is_covered or not all(box & mask for mask in masks):
            dead.append(index)
    return dead


def _is_covered(
    box: int, boxes: list[tuple[int, list[int]]], n_earlier: int, most_steps: int
) -> tuple[bool, int]:
    """Cut each earlier box out of this one, until a piece escapes them all or none is left."""
    pieces, steps = [(box, 0)], 0
    while pieces:
        piece, index = pieces.pop()
        steps += 1
        if index == n_earlier or steps > most_steps:
            return False, steps
        other, masks = boxes[index]
        shared = piece & other
        if not all(shared & mask for mask in masks):
            pieces.append((piece, index + 1))
            continue
        for mask in masks:
            if piece & mask & ~other:
                pieces.append((piece & ~(mask & other), index + 1))
                piece &= other | ~mask
    return True, steps
