"""Runs the code in the README, the docs pages, the examples and the docstrings.

A plain or `text` block right after a `python` block is its output, and so are the lines after
`$ cuboidrules` in a `console` block. A line of `...` stands for any lines. To write the real
output into the pages:

    pytest tests/test_docs.py --refresh-docs
"""

import doctest
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from difflib import unified_diff
from importlib import import_module
from io import StringIO
from pathlib import Path
from types import ModuleType

import matplotlib
import pandas as pd
import pytest
from matplotlib import pyplot

import cuboidrules
from cuboidrules.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
PROGRAM = re.compile(
    r"^```python\n(?P<code>.*?)^```\n(?:\n?```(?:text)?\n(?P<output>.*?)^```)?", re.M | re.S
)
COMMAND = re.compile(r"^\$ cuboidrules (?P<arguments>.*)\n(?P<output>(?:(?!\$ |```).*\n)*)", re.M)
OMISSION = re.compile(r"^\.\.\.\n", re.M)
SECONDS = re.compile(r" +[\d.]+ m?s\b")
COMPILING = re.compile(r"cuboidrules: compiling kernels.*\n")


def holding(marker, paths):
    return sorted(path for path in paths if marker in path.read_text(encoding="utf-8"))


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # Pages import the modules that they export.
    matplotlib.use("agg")
    # Pages may change these options, which must not reach other pages.
    with pd.option_context(
        "display.width", 200, "display.max_columns", 20, "display.max_colwidth", 50
    ):
        yield
    pyplot.close("all")


class Page:
    """A page's text, and where it shows other output than the real one."""

    def __init__(self, path):
        self.path, self.text, self.changes = path, path.read_text(encoding="utf-8"), []

    def compare(self, span, printed):
        shown = self.text[slice(*span)]
        printed = "".join(line.rstrip() + "\n" for line in printed.strip("\n").splitlines())
        pieces = map(re.escape, OMISSION.split(untimed(shown)))
        if not re.fullmatch(r"(?:.*\n)*".join(pieces), untimed(printed)):
            self.changes.append((span, with_omissions_of(shown, printed)))

    def settle(self, refresh):
        true = self.text
        for (start, end), printed in reversed(self.changes):
            true = true[:start] + printed + true[end:]
        if refresh:
            self.path.write_text(true, encoding="utf-8")
        elif self.changes:
            lines = unified_diff(
                self.text.splitlines(), true.splitlines(), "shown", "real", lineterm=""
            )
            advice = "If the real output is right, run: pytest tests/test_docs.py --refresh-docs"
            pytest.fail("\n".join([*lines, advice]), pytrace=False)


def untimed(text):
    """Leave out times, which differ from run to run: in sentences, and in a last column."""
    before, heading, table = SECONDS.sub("", text).partition("seconds to fit\n")
    return before + heading + re.sub(r" +[\d.]+$", "", table, flags=re.M)


def with_omissions_of(shown, printed):
    """Cut the real output as the page does, keeping about as many lines before and after."""
    pieces, lines = OMISSION.split(shown), printed.splitlines(keepends=True)
    n_first, n_last = pieces[0].count("\n"), pieces[-1].count("\n")
    if len(pieces) == 1 or n_first + n_last >= len(lines):
        return printed
    return "".join([*lines[:n_first], "...\n", *lines[len(lines) - n_last :]])


@pytest.fixture
def page(path):
    return Page(path)


@pytest.mark.slow
@each(holding("```python", PAGES))
def test_a_page_runs_and_shows_true_output(page, monkeypatch, pytestconfig):
    blocks = list(PROGRAM.finditer(page.text))
    assert len(blocks) == page.text.count("```python"), "A block is indented, or not closed."
    shutil.copytree(ROOT / "examples", "examples")  # Pages are run from the root of a clone.
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    for block in blocks:
        # Padded, so that a traceback shows the page's own lines.
        code = "\n" * page.text.count("\n", 0, block.start("code")) + block["code"]
        with redirect_stdout(StringIO()) as printed:
            exec(compile(code, page.path, "exec"), vars(module))
        if block["output"] is not None:
            page.compare(block.span("output"), printed.getvalue())
    page.settle(pytestconfig.getoption("refresh_docs"))


@pytest.mark.slow
@each(holding("```console", PAGES))
def test_a_page_shows_true_output_of_commands(page, monkeypatch, pytestconfig):
    for example in set(re.findall(r"\]\((?:\.\./)?(examples/\w+\.py)\)", page.text)):
        # The page needs only the files that its example writes, not the commands that it runs.
        with monkeypatch.context() as patch, redirect_stdout(StringIO()):
            patch.setattr(subprocess, "run", lambda *_, **__: None)
            runpy.run_path(str(ROOT / example), run_name="__main__")
    commands = list(COMMAND.finditer(page.text))
    assert commands
    for command in commands:
        with redirect_stdout(StringIO()) as printed, redirect_stderr(printed):
            code = main(shlex.split(command["arguments"]))
        assert code == 0, printed.getvalue()
        if command["output"]:
            page.compare(command.span("output"), COMPILING.sub("", printed.getvalue()))
    page.settle(pytestconfig.getoption("refresh_docs"))


@pytest.mark.slow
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


@each(sorted(PAGES))
def test_links_lead_somewhere(path):
    prose = re.sub(r"^```.*?^```", "", path.read_text(encoding="utf-8"), flags=re.M | re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = path.parent / name if name else path
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{name}#{anchor}"


def test_the_reference_has_every_public_name():
    words = set(re.findall(r"\w+", (ROOT / "docs/reference.md").read_text(encoding="utf-8")))
    assert set(cuboidrules.__all__) - words == set()
