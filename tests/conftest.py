import pytest
from harness import BUILD, Bluff


@pytest.fixture(scope="session")
def build():
    """The build folder; programs from tests/tools are in its tests/ as tools_NAME."""
    return BUILD


@pytest.fixture
def bluff(tmp_path):
    runner = Bluff(tmp_path)
    yield runner
    runner.close()
