import os
import signal
import tempfile

import chromium
import pytest
from harness import FIXTURES, compile_c


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    # pytest's own folder has the user's name in it, which reports would hide.
    if not config.option.basetemp:
        folder = tempfile.TemporaryDirectory(
            prefix="pytest-", ignore_cleanup_errors=True
        )
        config.add_cleanup(folder.cleanup)
        config.option.basetemp = os.path.join(folder.name, "tests")
    # A shell's background job ignores Ctrl-C, and so would every program that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keeps the tests out of the user's cache and of a CI job's summary."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "PYTHONUNBUFFERED", "TZ"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def sandbox(tmp_path_factory):
    """`sandbox errno|kill SYSCALL... -- COMMAND...` runs a command that is denied those."""
    output = tmp_path_factory.mktemp("bin") / "sandbox"
    return compile_c((FIXTURES / "sandbox.c").read_text(), output, "-lseccomp")


@pytest.fixture(scope="module")
def browser():
    with chromium.start() as driver:
        yield driver
