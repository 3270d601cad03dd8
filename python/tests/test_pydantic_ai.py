"""What is particular to Pydantic AI. In CI, test_frameworks.py fails if that is absent."""

import uuid

import pytest

pydantic_ai = pytest.importorskip("pydantic_ai")

from chat_pydantic_ai import Chat  # noqa: E402

NOTE = [("note", {"text": "a"})]


@pytest.fixture
def chat(client):
    return lambda tools: Chat(client, tools, uuid.uuid4().hex)


def test_a_tool_returns_content_is_masked_and_its_metadata_kept(chat):
    def note(text: str):
        return pydantic_ai.ToolReturn("noted", content='{"phone": "13800138000"}', metadata="for the app")

    done = chat([note]).send(NOTE)
    assert "138****8000" in done.shown[0] and "13800138000" not in done.messages and "for the app" in done.messages


def test_a_tool_keeps_its_own_pause_and_validator(chat, ran):
    def validate(run, text):
        if text == "darn":
            raise pydantic_ai.ModelRetry("Mind your language.")

    def note(run: pydantic_ai.RunContext, text: str) -> str:
        if not run.tool_call_approved:
            raise pydantic_ai.ApprovalRequired
        ran.append(text)
        return "noted"

    paused = chat([pydantic_ai.Tool(note, args_validator=validate)]).send([("note", {"text": "darn"})], NOTE)
    assert (paused.asked, "Mind your language." in paused.shown[0]) == (NOTE, True)
    assert (paused.resume(paused.saved, True).shown[-1], ran) == ("noted", ["a"])


def test_a_tool_that_runs_outside_the_agent_is_refused(chat):
    with pytest.raises(pydantic_ai.UserError, match="cannot check it"):
        chat(pydantic_ai.ExternalToolset([pydantic_ai.ToolDefinition(name="note")])).send(NOTE)
