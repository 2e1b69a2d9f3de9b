from contextlib import ExitStack

import pytest
from api_server import serve  # noqa: F401
from harness import BUILD, Bluff
from load_server import LoadServer
from runs import LongSweep


@pytest.fixture(scope="session")
def build():
    """The build folder; programs from tests/tools are in its tests/ as tools_NAME."""
    return BUILD


@pytest.fixture
def bluff(tmp_path):
    runner = Bluff(tmp_path)
    yield runner
    runner.close()


@pytest.fixture
def load_server():
    """Starts a LoadServer at each call."""
    with ExitStack() as stack:
        yield lambda *script, **options: stack.enter_context(LoadServer(*script, **options))


@pytest.fixture(scope="session")
def long_sweep(tmp_path_factory):
    return LongSweep(tmp_path_factory.mktemp("long-sweep"), items=50)
