"""The fixtures that pytest finds once the package is installed."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from dogwood.testing import Gateway


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("dogwood_workspace", "The Dogwood workspace, as a path from pytest's root folder.", default=".")


@pytest.fixture
def dogwood_workspace(pytestconfig: pytest.Config) -> Path:
    """The folder that `dogwood_gateway` serves. Override it for tests of another workspace."""
    return pytestconfig.rootpath / str(pytestconfig.getini("dogwood_workspace"))


@pytest.fixture
def dogwood_gateway(dogwood_workspace: Path) -> Iterator[Gateway]:
    """A gateway on the workspace's mocks. Each test has its own, so no total or fact passes to the next."""
    with Gateway(dogwood_workspace) as gateway:
        yield gateway
