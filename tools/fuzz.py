"""Many damaged files and histories, under caps on memory and time: `python -m tools.fuzz [CASES [OPTIONS]]`."""

import os
import resource
import sys

MEMORY = 4 * 2**30  # bytes of address space
SECONDS = 1200  # of processor time
TESTS = "tests/core/test_damaged_files.py", "tests/forms/test_batch_history.py"

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    os.environ["BUKVA_FUZZ_CASES"] = sys.argv[1] if len(sys.argv) > 1 else "2000"
    os.execv(
        sys.executable,
        [sys.executable, "-m", "pytest", "-q", *TESTS, *sys.argv[2:]],
    )
