"""Helpers for waiting, timeouts and concurrency."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, ParamSpec, TypeVar

from ..errors import Delivery, Error, Timeout

P = ParamSpec("P")
T = TypeVar("T")
Resource = TypeVar("Resource", bound=AbstractAsyncContextManager[Any])


class Notifier:
    """Wakes every task that waits. Each then checks its own condition."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiters: list[asyncio.Future[None]] = []

    def check_loop(self) -> None:
        if asyncio.get_running_loop() is not self._loop:
            raise RuntimeError(
                "this stream belongs to the event loop and the process that opened it"
            )

    def wait(self) -> "asyncio.Future[None]":
        self.check_loop()
        if self._waiters:
            self._waiters = [each for each in self._waiters if not each.done()]
        self._waiters.append(self._loop.create_future())
        return self._waiters[-1]

    def notify(self) -> None:
        while self._waiters:
            if not (waiter := self._waiters.pop()).done():
                waiter.set_result(None)


def call_soon(loop: asyncio.AbstractEventLoop, function: Callable[[], object]) -> None:
    """For finalizers, which run on any thread, and perhaps after the loop was closed."""
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(function)


def in_background(work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
    """For work whose failure need not be logged, since the next use of its stream raises it too."""
    task = asyncio.create_task(work)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task


def timed_out(what: str, seconds: float, delivery: Delivery = "unknown") -> Timeout:
    return Timeout(f"{what} did not finish within {seconds:g} s", delivery=delivery)


async def within(
    seconds: float | None, work: Awaitable[T], on_timeout: Callable[[float], Error]
) -> T:
    """Cancels `work` after `seconds`, and raises what `on_timeout` makes."""
    if seconds is None:
        return await work
    # Not `wait_for`: before Python 3.12 it can swallow a cancellation of the caller.
    task = asyncio.ensure_future(work)
    try:
        await asyncio.wait([task], timeout=max(seconds, 0))
    finally:
        await cancel_and_wait([task])
    if task.cancelled():
        raise on_timeout(seconds)
    return task.result()


async def cancel_and_wait(tasks: "list[asyncio.Future[Any]] | list[asyncio.Task[Any]]") -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def for_each(items: Iterable[T], step: Callable[[T], Awaitable[None]], at_once: int) -> None:
    """The first failure cancels the other steps."""
    remaining = iter(items)

    async def work() -> None:
        for item in remaining:
            await step(item)

    workers = [asyncio.create_task(work()) for _ in range(at_once)]
    try:
        await asyncio.gather(*workers)
    finally:
        await cancel_and_wait(workers)


class Opening(Coroutine[Any, Any, Resource]):
    """A coroutine that gives a resource. It may be awaited, or used in `async with`."""

    def __init__(self, coroutine: Coroutine[Any, Any, Resource]) -> None:
        self._coroutine = coroutine

    def __await__(self) -> Generator[Any, None, Resource]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()

    async def __aenter__(self) -> Resource:
        self._resource = await self._coroutine
        await self._resource.__aenter__()
        return self._resource

    async def __aexit__(self, *error: Any) -> None:
        await self._resource.__aexit__(*error)


def opening(function: Callable[P, Coroutine[Any, Any, Resource]]) -> Callable[P, Opening[Resource]]:
    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> Opening[Resource]:
        return Opening(function(*args, **kwargs))

    return call


class Closing:
    """Makes a class with a `close` usable in `async with`."""

    async def close(self) -> None:
        raise NotImplementedError

    async def __aenter__(self: T) -> T:
        return self

    async def __aexit__(self, *error: Any) -> None:
        await self.close()
