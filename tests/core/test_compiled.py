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


def test_another_process_loads_a_kernel_without_the_compiler(tmp_path):
    (tmp_path / "job.py").write_text(
        "import sys, numpy\n"
        "from bukva.runtime.compiled import kernel\n"
        "@kernel\n"
        "def ones(count):\n"
        "    return numpy.ones(count)\n"
        "print(ones(3).sum(), 'numba.np.arrayobj' in sys.modules)\n"
    )
    runs = [subprocess.check_output([sys.executable, tmp_path / "job.py"], text=True) for _ in range(2)]
    assert runs == ["3.0 True\n", "3.0 False\n"]


def test_a_new_kernel_calls_one_that_was_loaded(tmp_path):
    (tmp_path / "job.py").write_text(
        "import sys, numpy\n"
        "from bukva.runtime.compiled import kernel\n"
        "@kernel\n"
        "def ones(count):\n"
        "    return numpy.ones(count)\n"
        "@kernel\n"
        "def more(count):\n"
        "    return len(ones(count + 1))\n"
        "print(len(ones(3)), len(ones.stats.cache_hits), sys.argv[1:] and more(3))\n"
    )
    job = [sys.executable, tmp_path / "job.py"]
    runs = [subprocess.check_output([*job, *extra], text=True) for extra in ((), ("more",), ("more",))]
    assert runs == ["3 0 []\n", "3 1 4\n", "3 1 4\n"]
