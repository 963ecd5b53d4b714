"""A kernel gives the right answer whatever has happened to its cache."""

import importlib
import sys

import numba
import numpy as np
import pytest

from cuboidrules.jit.digest import source_digest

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
