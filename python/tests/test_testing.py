"""The gateway and the fixture that users' tests get."""

import shutil

import pytest

from dogwood.testing import Gateway
from harness import WORKSPACE

pytestmark = pytest.mark.usefixtures("binary")

PRODUCTION = """
version: 1
mode: observe
auth: {jwt: {issuer: app, audience: dogwood, secret_env: ABSENT_SECRET}}
server: {listen: "127.0.0.1:1", tls: {cert: absent.pem, key: absent.key}}
state: {url: "redis://127.0.0.1:1", prefix: prod}
audit: {dir: logs, archive: archive}
approvals: {webhook: "${ABSENT_WEBHOOK}"}
"""


@pytest.fixture
def dogwood_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("DOGWOOD_AUDIT_DIR", str(tmp_path / "more-logs"))
    shutil.copytree(WORKSPACE, tmp_path, dirs_exist_ok=True)
    (tmp_path / "dogwood.yaml").write_text(PRODUCTION)
    return tmp_path


def test_the_fixture_enforces_the_rules_and_touches_nothing_of_production(dogwood_gateway, dogwood_workspace):
    client = dogwood_gateway.client("support", user="u1")
    found = client.call("lookup", {"user_id": "u1"})
    assert (found.result, found.notices) == ({"name": "Wei", "phone": "138****8000"}, ["masked"])
    assert client.call("refund", {"amount": 5000}).code == "POLICY_DENIED"
    assert [record["code"] for record in dogwood_gateway.audit()] == ["OK", "POLICY_DENIED"]
    assert sorted(path.name for path in dogwood_workspace.iterdir()) == ["contracts", "dogwood.yaml", "policies"]


def test_a_broken_workspace_says_why(dogwood_workspace):
    (dogwood_workspace / "policies/all.cedar").write_text("permit (")
    with pytest.raises(RuntimeError, match="all.cedar"):
        Gateway(dogwood_workspace)
