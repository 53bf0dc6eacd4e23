"""Every operation, against each lie that the C++ command is tested with."""

import asyncio
import contextlib
import os
import socket
import subprocess

import pytest
from harness import BUILD

import bellhop
from bellhop.aio import process


async def first_event(agent):
    return await (await agent.filesystem.watch("/a")).read(1)


async def job_output(agent):
    return await (await agent.attach("j")).communicate(timeout=1)


READING = {
    "jobs": lambda agent: agent.jobs(),
    "list": lambda agent: agent.filesystem.list("/"),
    "stat": lambda agent: agent.filesystem.stat("/a"),
    "glob": lambda agent: agent.filesystem.glob("*"),
}
STREAMING = {
    "run": lambda agent: agent.run("true", timeout=0.5),
    "attach": job_output,
    "scan": lambda agent: agent.scan(),
    "watch": first_event,
}
ALL = {
    **READING,
    **STREAMING,
    "ping": lambda agent: agent.ping(),
    "call": lambda agent: agent.call("status"),
    "start": lambda agent: agent.start("true"),
    "shell": lambda agent: agent.shell(),
    "read": lambda agent: agent.filesystem.read("/a"),
    "write": lambda agent: agent.filesystem.write("/a", ""),
    "upload": lambda agent: agent.filesystem.write("/a", bytes(1 << 20)),
    "edit": lambda agent: agent.filesystem.edit("/a", "a", "b"),
    "grep": lambda agent: agent.filesystem.grep("a"),
    "push": lambda agent: agent.filesystem.push(__file__, "/a"),
    "pull": lambda agent: agent.filesystem.pull("/a", "a", max_bytes=1000),
    "mkdir": lambda agent: agent.filesystem.mkdir("/a"),
    "remove": lambda agent: agent.filesystem.remove("/a"),
    "rename": lambda agent: agent.filesystem.rename("/a", "/b"),
    "restored": lambda agent: agent.restored(),
}


@contextlib.contextmanager
def lying(folder, lie):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "lying.sock"))
        listener.listen(64)
        with subprocess.Popen([BUILD / "test/python/lying-agent", lie], stdin=listener) as program:
            try:
                yield folder / "lying.sock"
            finally:
                program.kill()


@pytest.fixture
def confront(folder, work, monkeypatch):
    """Gives what became of each operation. They run at once, since some wait for a timeout."""
    monkeypatch.chdir(work)
    monkeypatch.setattr(process, "_TIMEOUT_GRACE", 0.5)

    async def try_all(lie, operations, timeout=50):
        async def try_one(operation):
            timeouts = {"call_timeout": timeout, "transfer_timeout": timeout}
            async with bellhop.connect_async(address, **timeouts) as agent:
                return await operation(agent)

        with lying(folder, lie) as address:
            tries = map(try_one, operations.values())
            return dict(zip(operations, await asyncio.gather(*tries, return_exceptions=True)))

    yield try_all
    assert os.listdir(work) == []


@pytest.mark.parametrize(
    "lie, reason",
    [
        ("oversized frame", "is over the limit"),
        ("unknown id", "id 99, which is not in flight"),
        ("id of hello", "id 0, which is not in flight"),
        ("data without credit", "no open stream"),
    ],
)
async def test_a_breach_of_the_protocol_ends_every_operation_with_the_reason(confront, lie, reason):
    for name, result in (await confront(lie, ALL)).items():
        assert isinstance(result, bellhop.BadReply) and reason in str(result), name


async def test_a_result_of_the_wrong_type_is_named(confront):
    operations = {**READING, "run": ALL["run"], "attach": job_output, "scan": ALL["scan"]}
    for name, result in (await confront("wrong types", operations)).items():
        assert isinstance(result, bellhop.BadReply) and "`result" in str(result), name


@pytest.mark.parametrize(
    "lie, operations",
    [("trickle", ALL), ("flood of events", ALL), ("stream without end", STREAMING)],
    ids=lambda each: each if isinstance(each, str) else "",
)
async def test_no_operation_is_kept_past_its_timeout(confront, lie, operations):
    for name, result in (await confront(lie, operations, timeout=1)).items():
        assert isinstance(result, (TimeoutError, bellhop.TooLarge)), name


async def test_a_guest_that_floods_its_host_leaves_the_loop_to_the_others(folder, agent):
    with lying(folder, "flood of events") as address:
        async with bellhop.connect_async(address, call_timeout=250) as bad:
            victim = asyncio.create_task(bad.ping())
            for _ in range(200):
                await agent.aio.ping()
            assert not victim.done()
    with pytest.raises(bellhop.Error, match="closed"):
        await victim


@pytest.mark.parametrize("lie", ["escapes in an error", "escapes in names"])
async def test_no_message_can_drive_the_terminal(confront, lie):
    results = await confront(lie, ALL if "error" in lie else {**READING, "scan": ALL["scan"]})
    for name, result in results.items():
        shown = f"{result} {result!r}"
        assert "title" in shown and shown.isprintable(), name
