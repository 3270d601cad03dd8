"""What the adapters for the OpenAI Agents SDK and Pydantic AI have in common, against the real frameworks."""

import importlib
import json
import subprocess
import sys
import time
import uuid
from datetime import date
from pathlib import Path

import pytest

import dogwood
from harness import environment

REFUND = ("refund", {"amount": 80})


@pytest.fixture(params=["openai_agents", "pydantic_ai"])
def framework(request, need):
    need(f"chat_{request.param}")
    return request.param


@pytest.fixture
def session():
    return uuid.uuid4().hex


@pytest.fixture
def chat(framework, client, session, ran):
    def refund(amount: int) -> str:
        ran.append(f"refund {amount}")
        return "refunded"

    async def note(text: str) -> str:
        ran.append(f"note {text}")
        return "noted"

    def lookup(user_id: str, limit: int = 99) -> dict:
        return {"limit": limit, "phone": "13800138000"}

    def order(number: str) -> str:
        return "open"

    def cancel(number: str) -> None:
        ran.append("cancel")

    def expiring() -> None:
        ran.append("expiring")

    def start(functions=(refund, note, lookup, order, cancel, expiring), client=client, session=session):
        return importlib.import_module(f"chat_{framework}").Chat(client, functions, session)

    return start


def test_the_model_is_shown_the_contract_and_only_the_masked_result(chat):
    done = chat().send([("lookup", {"user_id": "u1"})])
    assert done.shown[0].startswith('{"limit": 5, "phone": "138****8000"}\n\nSensitive values were masked')
    assert "13800138000" not in done.saved
    description, schema = done.offered["lookup"]
    assert (description, schema["required"]) == ("Looks up a customer.", ["user_id"])


def test_a_refusal_is_the_tools_message_however_often_it_comes(chat, ran):
    done = chat().send(*[[("refund", {"amount": 5000})]] * 3, [("refund", {"amount": "all"})])
    assert ["Open a ticket instead." in text for text in done.shown] == [True, True, True, False]
    assert ("Set amount to" in done.shown[3], done.asked, ran) == (True, [], [])


def test_each_conversation_is_a_session(chat, ran, gateway, session):
    one, other = chat().send([("order", {"number": "7"})]), chat(session=session + "-other")
    other.send([("cancel", {"number": "7"})])
    assert ran == []
    one.send([("note", {"text": "a"})], [("cancel", {"number": "7"})])
    assert ran == ["note a", "cancel"]
    first, second, third = (record["trace_id"] for record in gateway.audit(f"session_id = '{session}'"))
    assert first != second == third


def test_an_approved_call_runs_once_whichever_process_resumes_it(chat, framework, gateway, session, ran):
    turn = [("note", {"text": "first"}), REFUND, ("refund", {"amount": 90})]
    paused = chat().send(turn)
    assert (paused.asked, ran, len(gateway.waiting(session))) == (turn[1:], ["note first"], 2)
    command = [sys.executable, Path(__file__).with_name("resume_chat.py"), framework, gateway.url, session]
    env = environment(APPROVER=gateway.approver_token)
    assert subprocess.check_output(command, input=paused.saved, env=env, text=True) == "refund 80\n"
    again = chat().resume(paused.saved, True, False)
    assert ("refunded elsewhere" in again.shown, ran) == (True, ["note first"])


def test_the_same_call_in_a_later_run_is_a_new_question(chat, ran):
    talk = chat()
    for count in 1, 2:
        assert talk.send([REFUND]).asked == [REFUND]
        talk.resume(talk.saved, True)
        assert ran == ["refund 80"] * count


@pytest.mark.parametrize("served", [False, True])
def test_a_no_reaches_the_gateway(chat, gateway, session, ran, served):
    talk = chat(None) if served else chat()
    talk.send([REFUND, ("refund", {"amount": 90})]).resume(talk.saved, False, True)
    assert gateway.waiting(session) == []
    talk.send([REFUND])
    assert (talk.asked, "a person rejected it" in talk.shown[-1], "refund 80" in ran) == ([], True, False)


def test_a_no_to_one_of_two_identical_calls_leaves_the_other(chat, gateway, session, ran):
    talk = chat().send([REFUND, REFUND])
    talk.resume(talk.saved, False, True)
    assert (ran, gateway.waiting(session)) == (["refund 80"], [])
    assert talk.send([REFUND]).asked == [REFUND]


def test_a_second_identical_call_is_asked_about_again(chat, ran):
    talk = chat().send([REFUND, REFUND])
    talk.resume(talk.saved, True, True)
    assert ran == ["refund 80"]
    assert talk.asked or any("so that a person is asked" in text for text in talk.shown)


def test_a_no_ends_the_call_though_the_gateway_is_down(chat, own_gateway, ran):
    talk = chat(client=own_gateway.client()).send([REFUND])
    own_gateway.stop()
    assert (len(talk.resume(talk.saved, False).shown), ran) == (1, [])


def test_a_yes_approves_nothing_once_the_approval_has_expired(chat, ran):
    paused = chat().send([("expiring", {})])
    time.sleep(0.06)
    late = paused.resume(paused.saved, True)
    assert ran == []
    assert late.asked or "has expired" in late.shown[0]


def test_without_the_token_a_person_answers_on_the_approvals_page(chat, gateway, session, ran):
    talk = chat(client=gateway.client(approver_token=None))
    saved = talk.send([REFUND]).saved
    talk.resume(saved, True)
    assert ran == []
    gateway.settle(gateway.waiting(session)[0]["id"], "approve")
    assert (talk.resume(saved, True).shown, ran) == (["refunded"], ["refund 80"])


def test_the_gateways_own_tools(chat):
    paused = chat(None).send([REFUND])
    assert "wipe" not in paused.offered
    assert paused.resume(paused.saved, True).shown == ["refunded"]


def test_when_the_gateway_goes_away_no_result_is_shown_and_nothing_more_runs(chat, own_gateway, ran):
    def note(text: str) -> str:
        own_gateway.stop()
        return "a secret"

    client = own_gateway.client()
    assert "its outcome could not be checked" in chat([note], client).send([("note", {"text": "a"})]).shown[0]
    assert "so it did not run" in chat(client=client).send([REFUND]).shown[0]
    assert ran == []
    with pytest.raises(dogwood.GatewayError):
        chat(None, client).send([REFUND])


def test_an_exception_is_masked_and_recorded_as_a_failure(chat, gateway, session):
    def note(text: str) -> str:
        raise {"refuse": dogwood.Refused, "fail": RuntimeError}[text]('{"phone": "13800138000"}')

    done = chat([note]).send([("note", {"text": "fail"})], [("note", {"text": "refuse"})])
    assert ["138****8000" in text for text in done.shown] == [True, True]
    assert [record["ending"] for record in gateway.audit(f"session_id = '{session}'")] == ["may_have_acted", "declined"]


def test_a_function_gets_its_own_types_and_no_argument_is_dropped(chat):
    def note(text: date) -> str:
        return f"{text:%A}"

    done = chat([note]).send([("note", {"text": "2026-01-31"})], [("note", {"text": "2026-01-31", "config": "dry"})])
    assert (done.shown[0], "does not take config" in done.shown[1]) == ("Saturday", True)


def test_an_mcp_tools_image_stays_an_image(framework):
    parts = [{"type": "text", "text": "A chart."}, {"type": "image", "data": "UE5H", "mimeType": "image/png"}]
    answer = dogwood.Answer("OK", "A notice.", content=parts)
    text, image, notice = importlib.import_module(f"dogwood.{framework}")._output(answer)
    assert [getattr(part, "text", part) for part in (text, notice)] == ["A chart.", "A notice."]
    assert (getattr(image, "image_url", None) or image.data_uri) == "data:image/png;base64,UE5H"


def test_contracts_are_written_from_functions(framework, binary, tmp_path):
    def find(day: date, limit: int = 5) -> str:
        """Finds orders."""

    adapter = importlib.import_module(f"dogwood.{framework}")
    assert adapter.write_contracts([find], tmp_path, read_only=["find"]) == {"find": "added"}
    contract = (tmp_path / "contracts/find.yaml").read_text()
    assert "Finds orders." in contract and "permission: read" in contract and "format: date" in contract


def test_import_traces_reads_the_messages_that_the_framework_writes(chat, gateway, tmp_path):
    talk = chat().send([("order", {"number": "7"})], [("note", {"text": "a"}), REFUND])
    (tmp_path / "messages.json").write_text(talk.resume(talk.saved, True).messages)
    lines = gateway.run("import", "traces", str(tmp_path / "messages.json"), "--agent", "support").splitlines()
    assert [(call["tool_name"], call["parameters"], call["result"]) for call in map(json.loads, lines)] == [
        ("order", {"number": "7"}, "open"),
        ("note", {"text": "a"}, "noted"),
        (*REFUND, "refunded"),
    ]
