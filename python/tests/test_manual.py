"""The code in docs/langgraph.md prints what the page says."""

import re

from harness import APPROVER, ROOT, Gateway

EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def test_the_manual(need, binary, tmp_path, monkeypatch, capsys, caplog):
    need("langchain_mcp_adapters")
    examples = EXAMPLE.findall((ROOT / "docs/langgraph.md").read_text(encoding="utf-8"))
    assert examples
    monkeypatch.chdir(tmp_path)
    with Gateway(binary, ROOT / "examples") as gateway:
        monkeypatch.setenv("DOGWOOD_URL", gateway.url)
        monkeypatch.setenv("DOGWOOD_APPROVER_TOKEN", APPROVER)
        monkeypatch.setenv("DOGWOOD_BIN", binary)
        names = {"__name__": "__main__"}
        printed = []
        for source, _ in examples:
            exec(source, names)
            printed.append(capsys.readouterr().out)
    assert printed == [shown for _, shown in examples]
    assert not [record.message for record in caplog.records if record.name == "dogwood"]
