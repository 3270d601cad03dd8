"""The Python in docs/guides/own-agent.md does what the page says, with scripted models."""

import re
import subprocess
from functools import partial

import pytest
from langchain_core.messages import AIMessage

import dogwood
from dogwood._binary import find_binary
from harness import ROOT, ScriptedModel, call, turn

SECTIONS = (ROOT / "docs/guides/own-agent.md").read_text(encoding="utf-8").split("\n## ")
CODE = {text.partition("\n")[0]: "".join(re.findall(r"(?ms)^```python\n(.*?)^```", text)) for text in SECTIONS}
CALLS = [("find_invoice", {"invoice_id": "INV-1001"}), ("credit_invoice", {"invoice_id": "INV-1001", "amount": 80})]


def for_langgraph(need):
    need("langchain")
    return ScriptedModel(messages=iter([*(turn(call(name, **args)) for name, args in CALLS), AIMessage("Done.")]))


def for_openai_agents(need):
    need("chat_openai_agents")  # It turns tracing off.
    from agents.testing import model

    calls = [[model.function_call(name, args, call_id=name)] for name, args in CALLS]
    return model.ScriptedModel([*calls, [model.assistant_message("Done.")]])


def for_pydantic_ai(need):
    need("pydantic_ai")
    from pydantic_ai import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    parts = [*(ToolCallPart(*each) for each in CALLS), TextPart("Done.")]
    return FunctionModel(lambda *_: ModelResponse([parts.pop(0)]))


@pytest.fixture
def dogwood_workspace(binary, tmp_path):
    subprocess.run([find_binary(), "init", tmp_path / "rules"], check=True, capture_output=True)
    return tmp_path / "rules"


def test_the_guide(need, dogwood_gateway, monkeypatch, capsys, caplog):
    monkeypatch.setenv("DOGWOOD_APPROVER_TOKEN", dogwood_gateway.approver_token)
    monkeypatch.setattr(dogwood, "Client", partial(dogwood.Client, dogwood_gateway.url))
    names = {"__name__": "__main__"}
    exec(next(iter(CODE.values())), names)
    models = {"LangGraph": for_langgraph, "OpenAI Agents SDK": for_openai_agents, "Pydantic AI": for_pydantic_ai}
    for section, model in models.items():
        exec(CODE[section], names | {"model": model(need)})
        assert re.fullmatch(r"Confirm\? .*80.*\nCredited 80\n", capsys.readouterr().out), section
    exec(CODE["Testing with pytest"], names)
    names["test_a_credit_needs_a_look_up"](dogwood_gateway)
    assert not [record.message for record in caplog.records if record.name == "dogwood"]
