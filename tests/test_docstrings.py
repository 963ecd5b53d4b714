"""Every public name and method has a numpydoc docstring that covers its signature."""

import inspect
import re

import pytest

import cuboidrules
from cuboidrules import classical

SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n(.*?)(?=^\w[\w ]*\n-{3,}\n|\Z)", re.M | re.S)
ENTRY = re.compile(r"^([\w*][\w*, ]*?)(?: :.*)?$", re.M)


def public_callables():
    found = {}
    for package in (cuboidrules, classical):
        for name in package.__all__:
            public = getattr(package, name)
            if callable(public):
                found[public] = name
            if inspect.isclass(public):
                found |= {method: method.__qualname__ for method in own_methods(public)}
    return found


def own_methods(kind):
    """Those that this package defines, inherited ones too."""
    for name, member in inspect.getmembers(kind, inspect.isroutine):
        function = inspect.unwrap(getattr(member, "__func__", member))
        is_ours = (getattr(function, "__module__", None) or "").startswith("cuboidrules")
        if is_ours and inspect.isfunction(function) and not name.startswith("_"):
            yield function


def entries(text):
    return {name.strip(" *") for line in ENTRY.findall(text) for name in line.split(",")}


def faults(public):
    docstring = inspect.getdoc(public) if inspect.isfunction(public) else public.__doc__
    if not docstring or docstring.startswith(f"{public.__name__}("):  # A dataclass's own.
        return ["no docstring"]
    if inspect.isclass(public) and issubclass(public, Exception):
        return []
    sections = dict(SECTION.findall(inspect.cleandoc(docstring)))
    signature = inspect.signature(public)
    taken = {name for name in signature.parameters if name not in ("self", "cls")}
    listed = entries(sections.get("Parameters", ""))
    found = [f"{name} is no parameter" for name in sorted(listed - taken)]
    if inspect.isclass(public):  # A result's fields are read, not passed.
        listed |= entries(sections.get("Attributes", ""))
    elif signature.return_annotation not in (None, "None") and not {"Returns", "Yields"} & {
        *sections
    }:
        found.append("no Returns")
    return found + [f"{name} is not described" for name in sorted(taken - listed) if name[0] != "_"]


PUBLIC = public_callables()


@pytest.mark.parametrize("public", PUBLIC, ids=PUBLIC.values())
def test_a_docstring_covers_its_signature(public):
    if found := faults(public):
        pytest.fail(", ".join(found), pytrace=False)


def test_faults_are_found():
    def scale(values, factor, offset) -> float:
        """Scale values.

        Parameters
        ----------
        values, factor : float
            offset
        base : int
        """

    assert faults(scale) == ["base is no parameter", "no Returns", "offset is not described"]
