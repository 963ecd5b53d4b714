"""Imports point one way, and every public name loads."""

import ast
import importlib
import pkgutil
import subprocess
import sys
import types
from pathlib import Path

import pytest

import cuboidrules
from cuboidrules import classical

PACKAGE = Path(cuboidrules.__file__).parent

# A folder imports only from itself and from later lines.
LAYERS = [
    ["__main__", "cli"],
    ["estimators", "classical", "distributed", "files"],
    ["export", "views", "search"],
    ["analysis"],
    ["models"],
    ["cuboids", "encoding"],
    ["tables", "jit", "saving", "constants", "constructors", "extras", "__init__"],
]
DEPTH = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}
# Within a layer, only these may meet.
NEIGHBOURS = {
    ("__main__", "cli"),
    ("estimators", "distributed"),
    ("views", "export"),
    ("cuboids", "encoding"),
    ("tables", "jit"),
    ("tables", "extras"),
}
# `to_sql` and the like are methods of a model, which import their function lazily.
LAZY = {
    *(("models", other) for other in ("analysis", "export", "views", "distributed")),
    ("analysis", "distributed"),
}


def imported_by(path):
    """The folders that a file imports from, and whether each import is lazy."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import."
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            package, _, inner = name.partition(".")
            if package == "cuboidrules" and inner not in ("", "__version__"):
                if inner in cuboidrules.__all__:
                    inner = getattr(cuboidrules, inner).__module__.partition(".")[2]
                yield inner.partition(".")[0], bool(node.is_lazy)


def test_imports_point_downwards():
    upwards = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).with_suffix("").parts[0]
        if own == "__init__":
            continue
        for other, is_lazy in imported_by(path):
            is_allowed = (own, other) in NEIGHBOURS or (is_lazy and (own, other) in LAZY)
            if own != other and DEPTH[other] <= DEPTH[own] and not is_allowed:
                upwards.append(f"{path.relative_to(PACKAGE)} imports from {other}")
    assert not upwards, "\n".join(upwards)


@pytest.mark.parametrize("package", [cuboidrules, classical], ids=lambda package: package.__name__)
def test_public_names_load_and_are_documented(package):
    assert [name for name in package.__all__ if not getattr(package, name).__doc__] == []
    assert set(package.__all__) <= set(dir(package))
    assert not hasattr(package, "no_such_name")


def test_rule_files_load_no_heavy_library():
    code = "import sys; from cuboidrules import RuleList, from_json; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"sklearn", "dask", "matplotlib", "sqlglot"}.isdisjoint(loaded)


@pytest.mark.slow
def test_public_names_load_without_the_extras():
    code = "import sys; sys.modules.update(dask=None, matplotlib=None); from cuboidrules import *"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
def test_every_lazy_import_resolves():
    """A wrong one would fail only when it is first used."""
    found = pkgutil.walk_packages(cuboidrules.__path__, "cuboidrules.")
    modules = [importlib.import_module(each.name) for each in found if "__main__" not in each.name]
    values = [getattr(module, name) for module in modules for name in list(vars(module))]
    assert not any(isinstance(value, types.LazyImportType) for value in values)
