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


@pytest.mark.parametrize("yes", [True, False])
@pytest.mark.parametrize("layout", ["namespace", "deferred", "handoff", "agent as tool"])
def test_an_answer_reaches_the_gateway_wherever_the_tool_is(client, gateway, ran, layout, yes):
    def refund(amount: int) -> None:
        ran.append(amount)

    def agent(name, call, **options):
        return agents.Agent(name=name, model=ScriptedModel([[call], [assistant_message("Done.")]]), **options)

    tools, call = [adapter.wrap(refund, client)], function_call("refund", {"amount": 80}, call_id="2")
    if layout == "namespace":
        call.namespace = "billing"
        first = agent("first", call, tools=agents.tool_namespace(name="billing", description="Bills.", tools=tools))
    elif layout == "deferred":
        call.namespace = "refund"
        first = agent("first", call, tools=[adapter.wrap(agents.function_tool(refund, defer_loading=True), client)])
    elif layout == "handoff":
        transfer = function_call("transfer_to_second", {}, call_id="1")
        first = agent("first", transfer, tools=tools, handoffs=[agent("second", call, tools=tools)])
    else:
        second = agent("second", call, tools=tools).as_tool("second", "Helps.")
        first = agent("first", function_call("second", {"input": "Go."}, call_id="1"), tools=[second])

    async def pause_and_answer(**options):
        paused = await adapter.Runner.run(first, "Hello.", **options)
        state = await agents.RunState.from_string(first, paused.to_state().to_string())
        (state.approve if yes else state.reject)(*state.get_interruptions())
        async for _ in adapter.Runner.run_streamed(first, state, **options).stream_events():
            pass

    session = uuid.uuid4().hex
    asyncio.run(pause_and_answer(run_config=agents.RunConfig(group_id=session)))
    assert (ran, gateway.waiting(session)) == ([80] if yes else [], [])


def test_a_resumed_run_stays_in_its_saved_conversation(client, gateway):
    def refund(amount: int) -> None: ...

    model = ScriptedModel([[function_call("refund", {"amount": 80}, call_id="1")], [assistant_message("Done.")]])
    agent, session = agents.Agent(name="support", tools=[adapter.wrap(refund, client)], model=model), uuid.uuid4().hex
    state = adapter.Runner.run_sync(agent, "Hello.", conversation_id=session).to_state()
    state.approve(*state.get_interruptions())
    adapter.Runner.run_sync(agent, state)
    assert gateway.audit(f"session_id = '{session}'")[-1]["code"] == "OK"


def test_a_tool_keeps_its_limits_on_who_may_call_it(client):
    def note(text: str) -> None: ...

    restricted = agents.function_tool(note, allowed_callers=["programmatic"])
    assert adapter.wrap(restricted, client).allowed_callers == ["programmatic"]
    for setting in False, lambda run, agent: False:
        assert Chat(client, [agents.function_tool(note, is_enabled=setting)], "s").send().offered == {}
