"""Runs the code in the README, the docs pages, the examples and the docstrings."""

import doctest
import re
import runpy
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import matplotlib
import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def holding(marker, paths):
    return sorted(path for path in paths if marker in path.read_text(encoding="utf-8"))


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # Pages import the modules that they export.
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@each(holding("```python", [ROOT / "README.md", *ROOT.glob("docs/*.md")]))
def test_a_page_runs_from_top_to_bottom(path, monkeypatch):
    text = path.read_text(encoding="utf-8")
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "A block is indented, or not closed."
    page = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", page)
    for block in blocks:
        # Padded, so that a traceback shows the page's own lines.
        code = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(code, path, "exec"), vars(page))


@each(sorted(ROOT.glob("examples/*.py")))
def test_an_example_runs_and_shows_something(path, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert capfd.readouterr().out or any(tmp_path.iterdir())


@each(holding(">>> ", ROOT.glob("src/**/*.py")))
def test_docstrings_show_true_output(path):
    name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    outcome = doctest.testmod(import_module(name.removesuffix(".__init__")), verbose=False)
    assert outcome.attempted
    assert not outcome.failed
