"""A kernel gives the right answer whatever has happened to its cache."""

import importlib
import subprocess
import sys

import numba
import numpy as np
import pytest

import cuboidrules
from cuboidrules.jit.digest import _source, source_digest

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="Nothing is compiled.")

SOURCE = """
from cuboidrules.jit.compiling import lean_kernel
from factors import FACTOR

@lean_kernel
def scaled(values):
    return FACTOR * values[0]
"""


@pytest.fixture
def start_afresh(tmp_path, monkeypatch):
    """A function that imports the kernel anew, calls it, and says whether it was cached."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "scaling_kernel.py").write_text(SOURCE)

    def start(factor=2):
        source_digest.cache_clear()
        monkeypatch.setitem(sys.modules, "factors", type("Factors", (), {"FACTOR": factor}))
        monkeypatch.delitem(sys.modules, "scaling_kernel", raising=False)
        scaled = importlib.import_module("scaling_kernel").scaled
        assert scaled(np.array([21])) == 21 * factor
        return bool(scaled.stats.cache_hits)

    return start


DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: data[:300] + b"\xff" * 64 + data[364:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced(start_afresh, tmp_path, suffix, damage):
    start_afresh()
    (path,) = tmp_path.glob(f"cache/**/*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert not start_afresh()
    assert start_afresh()


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cache_that_can_be_neither_read_nor_written_is_left_out(start_afresh, tmp_path, suffix):
    start_afresh()
    (path,) = tmp_path.glob(f"cache/**/*.{suffix}")
    path.unlink()
    path.mkdir()  # Unlike a lack of permission, this stops root too.
    assert not start_afresh()


def test_a_changed_constant_renews_the_cache(start_afresh):
    assert [start_afresh(factor) for factor in (2, 3, 2)] == [False, False, True]


HELPER = """
from cuboidrules.jit.compiling import helper

@helper
def shifted(value):
    return value {} 1
"""
CALLER = """
from cuboidrules.jit.compiling import lean_kernel
from cuboidrules.shifting import shifted

@lean_kernel
def first_shifted(values):
    return shifted(values[0])
"""


def test_a_changed_helper_in_another_module_renews_the_cache(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("cuboidrules.__path__", [*cuboidrules.__path__, str(tmp_path)])
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python's own cache goes by the second.
    (tmp_path / "shifting_kernel.py").write_text(CALLER)

    def start(sign):
        (tmp_path / "shifting.py").write_text(HELPER.format(sign))
        importlib.invalidate_caches()
        source_digest.cache_clear()
        _source.cache_clear()
        try:
            kernel = importlib.import_module("shifting_kernel").first_shifted
            return kernel(np.array([21])), bool(kernel.stats.cache_hits)
        finally:
            del sys.modules["shifting_kernel"], sys.modules["cuboidrules.shifting"]
            del cuboidrules.shifting

    assert [start(sign) for sign in "+-+"] == [(22, False), (20, False), (22, True)]


WITHOUT_CACHING = """
import sys
sys.modules["cuboidrules.jit.caching"] = None  # So that importing it fails.
import numpy as np
from cuboidrules.jit.compiling import lean_kernel

@lean_kernel
def doubled(values):
    return 2 * values[0]

print(doubled(np.array([21])), len(doubled.signatures), doubled.stats.cache_path)
"""


@pytest.mark.slow
def test_a_kernel_runs_if_the_cache_cannot_be_imported(tmp_path):
    script = tmp_path / "uncached.py"
    script.write_text(WITHOUT_CACHING)
    result = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert result.stdout.split() == ["42", "1", "None"], result.stderr
