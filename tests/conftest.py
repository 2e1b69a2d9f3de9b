import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BLUFF_BUILD", ROOT / "build")).resolve()


@pytest.fixture(scope="session")
def build():
    """The build folder; programs from tests/tools are in its tests/ as tools_NAME."""
    return BUILD
