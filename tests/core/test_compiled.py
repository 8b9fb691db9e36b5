"""The cache of compiled kernels, which extends Numba's private one."""

import subprocess
import sys

import pytest

from bukva.runtime.compiled import kernel


def double(number):
    return 2 * number


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    assert not is_cached()
    return tmp_path


def is_cached():
    compiled = kernel(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_file_is_made_again(cache, pattern, kept):
    (file,) = cache.rglob(pattern)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert not is_cached() and is_cached()


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_an_unwritable_file_only_costs_time(cache, pattern):
    (file,) = cache.rglob(pattern)
    file.unlink()
    file.mkdir()  # not even root can write over a folder
    assert not is_cached()


JOB = """
import sys, numpy
from bukva.runtime.compiled import kernel
@kernel
def ones(count):
    return numpy.ones(count)
@kernel
def more(count):
    return len(ones(count + 1))
print(ones(3).sum(), 'numba.np.arrayobj' in sys.modules, sys.argv[1:] and more(3))
"""


def test_another_process_loads_a_kernel_without_the_compiler_and_may_compile_its_caller(tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    job = [sys.executable, tmp_path / "job.py"]
    runs = [subprocess.check_output([*job, *extra], text=True) for extra in ((), ("more",), ("more",))]
    assert runs == ["3.0 True []\n", "3.0 False 4\n", "3.0 False 4\n"]
