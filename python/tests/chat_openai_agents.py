"""A conversation with an OpenAI Agents SDK agent whose model is scripted."""

import asyncio
import json

from agents import Agent, RunConfig, RunState, set_tracing_disabled
from agents.testing.model import ScriptedModel, assistant_message, function_call

from dogwood import openai_agents as adapter

set_tracing_disabled(True)


class Chat:
    def __init__(self, client, functions, session):
        self._tools = [adapter.wrap(f, client) for f in functions] if functions else adapter.tools(client)
        self._session, self._history, self.shown = session, [], []

    def send(self, *turns):
        """The model makes these turns of calls. The SDK refuses an id that one run uses twice."""
        script = [
            [function_call(name, args, call_id=f"call_{t}_{n}") for n, (name, args) in enumerate(turn)]
            for t, turn in enumerate(turns)
        ]
        return asyncio.run(self._run(self._agent(script), [*self._history, {"role": "user", "content": "Hello."}]))

    def resume(self, saved, *answers):
        async def answer_and_run(agent):
            state = await RunState.from_string(agent, saved)
            for question, yes in zip(state.get_interruptions(), answers, strict=True):
                (state.approve if yes else state.reject)(question)
            return await self._run(agent, state)

        return asyncio.run(answer_and_run(self._agent([])))

    def _agent(self, script):
        return Agent(name="support", tools=self._tools, model=ScriptedModel([*script, [assistant_message("Done.")]]))

    async def _run(self, agent, given):
        result = await adapter.Runner.run(agent, given, run_config=RunConfig(group_id=self._session))
        self.asked = [(question.name, json.loads(question.arguments)) for question in result.interruptions]
        self.saved, self._history = result.to_state().to_string(), result.to_input_list()
        request = agent.model.last_call
        self.shown = [item["output"] for item in request.input if item.get("type") == "function_call_output"]
        self.offered = {tool.name: (tool.description, tool.params_json_schema) for tool in request.tools}
        self.messages = json.dumps(self._history)
        return self
