"""What is particular to the OpenAI Agents SDK. In CI, test_frameworks.py fails if that is absent."""

import asyncio
import uuid

import pytest

import dogwood

agents = pytest.importorskip("agents")

from agents.testing.model import ScriptedModel, assistant_message, function_call  # noqa: E402

from chat_openai_agents import Chat, adapter  # noqa: E402


def test_each_way_to_run_and_to_name_a_conversation(client, gateway):
    def note(run: agents.RunContextWrapper[str], text: str) -> str:
        return f"{text} for {run.context}"

    def agent():
        script = [[function_call("note", {"text": "a"}, call_id="1")], [assistant_message("Done.")]]
        return agents.Agent(name="support", tools=[adapter.wrap(note, client)], model=ScriptedModel(script))

    async def stream(**options):
        result = adapter.Runner.run_streamed(agent(), "Hello.", **options)
        async for _ in result.stream_events():
            pass
        return result

    name = uuid.uuid4().hex
    streamed = asyncio.run(stream(session=agents.SQLiteSession(f"{name}-1"), context="Wei"))
    assert streamed.new_items[1].output == "a for Wei"
    adapter.Runner.run_sync(agent(), "Hello.", conversation_id=f"{name}-2")
    with dogwood.context(session=f"{name}-3"):
        adapter.Runner.run_sync(agent(), "Hello.", conversation_id="outranked")
    sessions = [record["session_id"] for record in gateway.audit(f"session_id LIKE '{name}%'")]
    assert sessions == [f"{name}-{n}" for n in (1, 2, 3)]


def test_a_tool_keeps_its_own_pause_and_guardrails(client, ran):
    @agents.tool_input_guardrail
    def no_swearing(data):
        if "darn" in data.context.tool_arguments:
            return agents.ToolGuardrailFunctionOutput.reject_content("Mind your language.")
        return agents.ToolGuardrailFunctionOutput.allow()

    @agents.function_tool(needs_approval=True, tool_input_guardrails=[no_swearing])
    def note(text: str) -> str:
        ran.append(text)
        return "noted"

    paused = Chat(client, [note], uuid.uuid4().hex).send([("note", {"text": "darn"}), ("note", {"text": "fine"})])
    assert (paused.resume(paused.saved, True, True).shown, ran) == (["Mind your language.", "noted"], ["fine"])


def test_what_cannot_be_wrapped_is_refused(client):
    with pytest.raises(ValueError, match="already"):
        adapter.wrap(adapter.tools(client)[0], client)
    with pytest.raises(ValueError, match="own tools"):
        adapter.wrap(agents.Agent(name="helper").as_tool("note", "Helps."), client)
