"""The exceptions that a wrapped function raises, and how their text is prepared for the gateway's masks."""

import json
import re
from typing import Any, Literal

from pydantic import ValidationError

_INPUT = re.compile(r"input_value=.*?(, (?=input_type=)|\Z)", re.DOTALL)

ErrorType = Literal["param_invalid", "rate_limited", "permission", "service_down", "unknown"]


class Refused(Exception):
    """Raised by a wrapped function to say that it certainly did not act.

    The gateway then gives back the call's totals and approval. After any other exception they stay spent.
    """

    def __init__(self, message: str, error_type: ErrorType = "unknown") -> None:
        super().__init__(message)
        self.error_type = error_type


def invalid_arguments(error: ValidationError) -> Refused:
    """Refuse arguments that the contract allows and the function's own types do not."""
    return Refused("; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()), "param_invalid")


def text_of(error: BaseException) -> str:
    """Return an exception's text, with each Pydantic error in it rewritten.

    Pydantic quotes a bad value away from its field's name, where a mask for that field would not find it.
    """
    text = str(error)
    related: list[Any] = [error]
    for each in related:
        if isinstance(each, ValidationError):
            for quoted in str(each), str(each.errors()), each.json():
                text = text.replace(quoted, _problems(each))
        members = each.exceptions if isinstance(each, BaseExceptionGroup) else each.args
        for other in each.__cause__, each.__context__, *members:
            if isinstance(other, BaseException) and other not in related:
                related.append(other)
    text = _INPUT.sub("", text)  # Pydantic's text may be quoted by an exception that is not linked to it.
    return text.encode(errors="replace").decode()  # Lone surrogates, as in a file name that is not UTF-8.


def _problems(error: ValidationError) -> str:
    """Put each message under its field's name, since a validator's message may quote the value."""
    problems = []
    for problem in error.errors():
        said: Any = problem["msg"]
        for name in reversed(problem["loc"]):
            said = {name: said}
        problems.append(f"{problem['type']} {json.dumps(said, ensure_ascii=False)}")
    return f"invalid {error.title}; {'; '.join(problems)}"
