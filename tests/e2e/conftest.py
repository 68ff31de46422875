import os
import signal

import pytest


def pytest_configure(config):
    # A shell's background job ignores Ctrl-C, and so would every program that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line(
        "markers", "slow: takes long, or needs more than Debian's usual packages"
    )


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keeps the tests out of the user's cache and of a CI job's summary."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "PYTHONUNBUFFERED", "TZ"):
        os.environ.pop(name, None)
