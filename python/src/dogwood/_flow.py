"""Lets sync and async callers share one implementation.

A flow is a generator that yields each operation that may block, in a blocking and an async form. `drive` runs a flow
with the first form, and `adrive` with the second.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Generator
from typing import Any, TypeVar

T = TypeVar("T")

Flow = Generator[tuple[Callable[[], Any], Callable[[], Awaitable[Any]]], Any, T]


def either(blocking: Callable[[], T], nonblocking: Callable[[], Awaitable[T]]) -> Flow[T]:
    """Run `blocking` under `drive`, or await `nonblocking` under `adrive`."""
    result: T = yield blocking, nonblocking
    return result


def awaiting(work: Coroutine[Any, Any, T]) -> Flow[T]:
    """Wait for a coroutine. A blocking driver gives it an event loop of its own."""
    return either(lambda: asyncio.run(work), lambda: work)


def pause(seconds: float) -> Flow[None]:
    return either(lambda: time.sleep(seconds), lambda: asyncio.sleep(seconds))


def drive(flow: Flow[T]) -> T:
    advance: Callable[[Any], Any] = flow.send
    value: Any = None
    while True:
        try:
            blocking, _ = advance(value)
        except StopIteration as end:
            result: T = end.value
            return result
        try:
            advance, value = flow.send, blocking()
        except BaseException as error:
            advance, value = flow.throw, error


async def adrive(flow: Flow[T]) -> T:
    advance: Callable[[Any], Any] = flow.send
    value: Any = None
    while True:
        try:
            _, nonblocking = advance(value)
        except StopIteration as end:
            result: T = end.value
            return result
        try:
            advance, value = flow.send, await nonblocking()
        except BaseException as error:
            advance, value = flow.throw, error
