"""A conversation with a Pydantic AI agent whose model is scripted."""

import asyncio
import json

from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelMessagesTypeAdapter,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models.function import FunctionModel

from dogwood import pydantic_ai as adapter


class Chat:
    def __init__(self, client, functions, session):
        self._toolset = adapter.wrap(functions, client) if functions else adapter.tools(client)
        self._session, self._history, self.shown = session, [], []

    def send(self, *turns):
        """The model makes these turns of calls. As some providers do, it reuses its ids."""
        script = [[ToolCallPart(name, args, f"call_{n}") for n, (name, args) in enumerate(turn)] for turn in turns]
        return self._run(script, "Hello.", message_history=self._history, conversation_id=self._session)

    def resume(self, saved, *answers):
        """The conversation's id comes from the saved messages."""
        messages, waiting = json.loads(saved)
        results = DeferredToolResults(approvals=dict(zip(waiting, answers, strict=True)))
        history = ModelMessagesTypeAdapter.validate_json(messages)
        return self._run([], message_history=history, deferred_tool_results=results)

    def _run(self, script, *prompt, **options):
        def model(messages, request):
            parts = [part for message in messages for part in message.parts if isinstance(part, ToolReturnPart)]
            self.shown = [part.model_response_str() for part in parts]
            self.offered = {t.name: (t.description, t.parameters_json_schema) for t in request.function_tools}
            return ModelResponse(script.pop(0) if script else [TextPart("Done.")])

        agent = Agent(FunctionModel(model), toolsets=[self._toolset], output_type=[str, DeferredToolRequests])
        result = asyncio.run(agent.run(*prompt, **options))
        waiting = getattr(result.output, "approvals", [])
        self.asked = [(call.tool_name, call.args_as_dict()) for call in waiting]
        self._history, self.messages = result.all_messages(), result.all_messages_json().decode()
        self.saved = json.dumps([self.messages, [call.tool_call_id for call in waiting]])
        return self
