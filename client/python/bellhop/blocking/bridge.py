"""Runs coroutines on the thread that serves the blocking API."""

import asyncio
import concurrent.futures
import functools
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from ..aio.tasks import Opening, cancel_and_wait

P = ParamSpec("P")
T = TypeVar("T")
Twin = TypeVar("Twin")
Wrapped = TypeVar("Wrapped")

# How long an interrupted call waits for its coroutine to clean up.
_CLEAN_UP_SECONDS = 5


class _LoopThread:
    """It runs between calls too, since a connection must answer for its keepalive."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, name="bellhop", daemon=True)
        self.thread.start()


# By process id: a child of `os.fork` needs its own, and must leave its parent's as it is.
_loop_threads: dict[int, _LoopThread] = {}
_starting: dict[int, threading.Lock] = {}


def _loop_thread() -> _LoopThread:
    pid = os.getpid()
    if pid not in _loop_threads:
        with _starting.setdefault(pid, threading.Lock()):
            if pid not in _loop_threads:
                _loop_threads[pid] = _LoopThread()
    return _loop_threads[pid]


def run(work: Awaitable[T]) -> T:
    """Waits for `work`. An exception meanwhile, such as that of Ctrl-C, cancels it."""
    runner = _loop_thread()
    if threading.current_thread() is runner.thread or sys.is_finalizing():
        raise RuntimeError("a finalizer cannot wait for Bellhop; close the object yourself")
    tasks: list[asyncio.Future[T]] = []
    finished = threading.Event()

    def start() -> None:
        tasks.append(asyncio.ensure_future(work))
        tasks[0].add_done_callback(lambda _: finished.set())

    try:
        runner.loop.call_soon_threadsafe(start)
        finished.wait()
    except BaseException:
        undoing = asyncio.run_coroutine_threadsafe(_undo(work, tasks), runner.loop)
        concurrent.futures.wait([undoing], _CLEAN_UP_SECONDS)
        raise
    return tasks.pop().result()


async def _undo(work: Awaitable[Any], tasks: "list[asyncio.Future[Any]]") -> None:
    """It runs after the task's first step, so that the task's own clean-up is in place."""
    await cancel_and_wait(tasks)
    for task in tasks:
        # It had just finished, and the caller will never get what it opened.
        if isinstance(work, Opening) and not task.cancelled() and not task.exception():
            await task.result().close()


class Blocking(Generic[Twin]):
    def __init__(self, twin: Twin) -> None:
        self.aio = twin
        """The same object in the asyncio API."""


class BlockingResource(Blocking[Twin]):
    """For a twin that can be closed."""

    # Once the interpreter is finalizing, nothing can be awaited, and its exit closes everything.

    def close(self) -> None:
        twin: Any = self.aio
        if not sys.is_finalizing():
            run(twin.close())

    def __enter__(self: T) -> T:
        return self

    def __exit__(self, *error: Any) -> None:
        twin: Any = self.aio
        if not sys.is_finalizing():
            run(twin.__aexit__(*error))


def method(
    function: Callable[Concatenate[Twin, P], Awaitable[T]],
) -> Callable[Concatenate[Blocking[Twin], P], T]:
    """The blocking form of a twin's method, with the same parameters."""
    return method_as(function, lambda result: result)


def method_as(
    function: Callable[Concatenate[Twin, P], Awaitable[T]], wrap: Callable[[T], Wrapped]
) -> Callable[Concatenate[Blocking[Twin], P], Wrapped]:
    """The same for a method whose result has a blocking form too, which `wrap` makes."""
    call = function_as(function, wrap)

    @functools.wraps(function)
    def call_on_twin(self: Blocking[Twin], /, *args: P.args, **kwargs: P.kwargs) -> Wrapped:
        return call(self.aio, *args, **kwargs)

    return call_on_twin


def function_as(
    function: Callable[P, Awaitable[T]], wrap: Callable[[T], Wrapped]
) -> Callable[P, Wrapped]:
    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> Wrapped:
        return wrap(run(function(*args, **kwargs)))

    return call
