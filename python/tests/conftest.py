import importlib
import os
import shutil
import subprocess

import pytest

import dogwood
from harness import ROOT, WORKSPACE, Gateway


def absent(what):
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session")
def need():
    def check(*modules):
        for module in modules:
            try:
                importlib.import_module(module)
            except ModuleNotFoundError:
                absent(f"{module}: pip install './python[example,test]'")

    return check


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    """Build the gateway, unless DOGWOOD_BIN names one."""
    with pytest.MonkeyPatch.context() as patch:
        if not os.environ.get("DOGWOOD_BIN"):
            if not shutil.which("go"):
                absent("the gateway: set DOGWOOD_BIN, or install Go")
            built = tmp_path_factory.mktemp("bin") / "dogwood"
            subprocess.run(["go", "build", "-o", built, "./cmd/dogwood"], cwd=ROOT, check=True)
            patch.setenv("DOGWOOD_BIN", str(built))
        yield


@pytest.fixture(scope="session")
def gateway(binary):
    with Gateway(WORKSPACE) as running:
        yield running


@pytest.fixture
def own_gateway(binary):
    """A gateway that the test may kill."""
    with Gateway(WORKSPACE) as running:
        yield running


@pytest.fixture(scope="session")
def client(gateway):
    with gateway.client() as shared:
        yield shared


@pytest.fixture(params=["sync", "async"])
def mode(request):
    return request.param


@pytest.fixture
def ran():
    """What the tools have done."""
    return []


@pytest.fixture
def tools_for(ran):
    def refund(amount: int) -> str:
        ran.append(f"refund {amount}")
        return f"refunded {amount}"

    def send_email(to: str) -> str:
        ran.append(f"email {to}")
        return "sent"

    def note(text: str) -> str:
        ran.append(f"note {text}")
        return f"noted {text}"

    def lookup(user_id: str, limit: int = 99, path: str = "") -> dict:
        ran.append(f"lookup {user_id}")
        return {"user_id": user_id, "limit": limit, "path": path, "phone": "13800138000"}

    return lambda client: [dogwood.wrap(function, client) for function in (refund, send_email, note, lookup)]


@pytest.fixture
def tools(tools_for, client):
    return tools_for(client)
