import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

os.environ["BUKVA_LANG"] = "en"
SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def own_user_folders(tmp_path_factory):
    """Keeps receipts and projects out of the developer's home."""
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME"):
        os.environ[name] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the handwriting sets in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def fonts():
    """Fonts that the bundled model has never seen."""
    from tools.fonts import held_out_fonts

    found = held_out_fonts()
    if not found:
        pytest.skip("needs the held-out fonts that tools/fonts.py lists")
    return found


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("BUKVA_NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
