import asyncio
import os
import random
import subprocess
import threading

import pytest
from harness import has_ended, poll_until, python

import bellhop
from bellhop import DEVNULL, PIPE, STDOUT

# It leaves the pid of a grandchild in a file, and never ends.
TREE = "sleep 1000 & echo $! >pid.new; mv pid.new pid; wait"


def pid_in(work):
    poll_until((work / "pid").exists)
    return int((work / "pid").read_text())


def test_a_list_is_argv_and_a_string_goes_to_the_shell(agent, work):
    assert (
        agent.run(["printf", "%s|", "$HOME *", b"\xff", work]).stdout == b"$HOME *|\xff|%b|" % work
    )
    result = agent.run("pwd; echo $A${HOME-}é >&2; exit 3", env={"A": "a", "HOME": None}, text=True)
    assert (result.stdout, result.stderr, result.returncode) == (f"{work}\n", "aé\n", 3)
    assert agent.run("printf 'a\\r\\n\\377'", text=True).stdout == "a\r\n\ufffd"
    assert agent.run(["cat"], input="é", encoding="utf-16").stdout == "é"


def test_output_can_be_merged_or_discarded(agent):
    both = "echo out; echo err >&2"
    assert agent.run(both, stderr=STDOUT).stdout == b"out\nerr\n"
    result = agent.run("head -c 3000000 /dev/zero; " + both, stdout=DEVNULL, max_output=100)
    assert (result.stdout, result.stderr) == (b"", b"err\n")


def test_a_signal_is_reported_as_subprocess_and_as_a_shell_would(agent):
    result = agent.run("kill -TERM $$")
    assert (result.returncode, result.exit_code, result.outcome.signal) == (-15, 143, "SIGTERM")
    assert agent.run("exit 143").returncode == 143
    with pytest.raises(subprocess.CalledProcessError, match="status 143"):
        result.check_returncode()


def test_large_input_and_output_arrive_whole(agent):
    data = random.Random(1).randbytes(12 << 20)
    result = agent.run(["tee", "/dev/stderr"], input=data)
    assert result.stdout == data and result.stderr == data
    assert agent.run(["true"], input=data).returncode == 0
    assert agent.run(["cat"]).stdout == agent.run(["cat"], input="").stdout == b""


def test_output_past_the_limit_is_an_error_that_kills_the_command(agent, work):
    assert agent.run("printf 12345", max_output=5).stdout == b"12345"
    with pytest.raises(bellhop.OutputTooLarge) as caught:
        agent.run("echo $$ >pid; exec yes", max_output=6, text=True)
    assert caught.value.stdout == "y\ny\ny\n"
    assert has_ended(pid_in(work))


def test_a_timeout_has_the_output_so_far(agent):
    with pytest.raises(subprocess.TimeoutExpired) as caught:
        agent.run("echo begun; sleep 1000", timeout=1, text=True)
    assert isinstance(caught.value, TimeoutError)
    assert (caught.value.stdout, caught.value.delivery) == ("begun\n", "answered")
    with pytest.raises(TimeoutError):
        agent.run(["sleep", "1000"], timeout=0)


@pytest.mark.parametrize(
    "args, options, kind",
    [
        (["no-such-program"], {}, FileNotFoundError),
        (["/etc/passwd"], {}, PermissionError),
        (["true"], {"cwd": "absent"}, FileNotFoundError),
        ([], {}, ValueError),
        (["true"], {"stdout": 1}, ValueError),
        (["true"], {"encoding": "unheard-of"}, LookupError),
        (["echo", "a\0"], {}, ValueError),
        (["true"], {"timout": 1}, TypeError),
    ],
)
def test_a_command_that_cannot_start_raises(agent, args, options, kind):
    with pytest.raises(kind):
        agent.run(args, **options)


@pytest.mark.parametrize(
    "call", ["partial(agent.run, tree)", "agent.spawn(tree).wait", "agent.spawn(tree).communicate"]
)
def test_ctrl_c_kills_the_command_though_the_program_goes_on(address, work, call):
    script = f"""
import bellhop, signal, sys, threading, time
from functools import partial
signal.signal(signal.SIGINT, signal.default_int_handler)
agent, tree = bellhop.connect(sys.argv[1], workdir=sys.argv[2]), sys.argv[3]
call, main, started = {call}, threading.get_ident(), []

def interrupt():
    sys.stdin.readline()
    while not started or sys._current_frames()[main].f_code.co_name != "wait":
        time.sleep(0.001)
    signal.pthread_kill(main, signal.SIGINT)

threading.Thread(target=interrupt).start()
try:
    started.append(True)
    call()
except KeyboardInterrupt:
    print(agent.run("echo on", text=True).stdout, end="", flush=True)
    sys.stdin.read()
"""
    with python(script, address, work, TREE, stdin=PIPE) as program:
        pid = pid_in(work)
        print(file=program.stdin, flush=True)
        assert program.stdout.readline() == "on\n"
        assert has_ended(pid)


def test_ctrl_c_as_spawn_returns_kills_the_command(agent, monkeypatch):
    def wait_and_interrupt(event, wait=threading.Event.wait):
        wait(event)
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Event, "wait", wait_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        agent.spawn(["sleep", "1000"])
    poll_until(lambda: not agent.jobs())


async def test_a_cancelled_task_kills_the_command(agent, work):
    task = asyncio.create_task(agent.aio.run(TREE))
    pid = await asyncio.to_thread(pid_in, work)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert has_ended(pid)


def test_a_process_streams_both_ways(agent):
    with agent.spawn(["cat"], stdin=PIPE, text=True) as process:
        process.stdin.write("oné\ntwo\nthr".encode()[:3])
        assert process.stdout.read1() == "on"
        process.stdin.write("oné\ntwo\nthr".encode()[3:])
        assert (process.stdout.readline(), process.stdout.read(2)) == ("é\n", "tw")
        assert process.poll() is None
        process.stdin.close()
        assert list(process.stdout) == ["o\n", "thr"]
    assert process.poll() == 0
    with pytest.raises(BrokenPipeError):
        process.stdin.write("late")


def test_neither_a_wait_nor_one_channels_reader_loses_or_blocks_the_other_output(agent):
    script = "head -c 5000000 /dev/zero >&2; echo done"
    process = agent.spawn(script)
    assert process.stdout.readline() == b"done\n"
    assert process.wait() == 0
    assert len(process.stderr.read()) == 5_000_000

    process = agent.spawn(script, max_output=1 << 20)
    assert process.wait() == 0
    with pytest.raises(bellhop.OutputLost) as caught:
        process.stderr.read()
    assert caught.value.count + len(process.stderr.read()) == 5_000_000


async def test_a_wait_leaves_time_for_a_reader_beside_it(agent):
    async def count(reader):
        total = 0
        while data := await reader.read(10_000):
            total += len(data)
            await asyncio.sleep(0)
        return total

    async with agent.aio.spawn("head -c 5000000 /dev/zero", max_output=1000) as process:
        assert await asyncio.gather(count(process.stdout), process.wait()) == [5_000_000, 0]


def test_a_wait_that_times_out_leaves_the_process_running(agent):
    process = agent.spawn("echo first; cat", stdin=PIPE)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.01)
    assert process.communicate("second") == (b"first\nsecond", b"")
    process.kill()
    assert process.returncode == 0


def test_kill_and_an_exception_in_with_end_the_whole_tree(agent, work):
    process = agent.spawn(TREE)
    pid = pid_in(work)
    process.kill()
    assert process.wait() == -9 and has_ended(pid)
    (work / "pid").unlink()
    with pytest.raises(KeyError), agent.spawn(TREE):
        pid = pid_in(work)
        raise KeyError
    assert has_ended(pid)


def test_a_terminal_has_its_size(agent):
    with agent.spawn("stty size; read x; stty size", stdin=PIPE, terminal=(10, 20)) as process:
        assert process.stdout.readline() == b"10 20\r\n"
        process.resize(30, 40)
        assert process.communicate("\n")[0].endswith(b"30 40\r\n")


def test_a_process_runs_on_while_nobody_reads_or_holds_it(agent, work):
    flood = "head -c 5000000 /dev/zero"
    for process in (agent.spawn(flood), agent.spawn(flood, stdout=DEVNULL, max_output=10)):
        poll_until(lambda: process.poll() == 0)
    agent.spawn(f"{flood}; touch done", max_output=10)
    poll_until((work / "done").exists)


def test_input_goes_on_arriving_after_a_timeout(agent, work):
    os.mkfifo(work / "go")
    process = agent.spawn("cat go; wc -c", stdin=PIPE)
    with pytest.raises(TimeoutError):
        process.communicate(bytes(8_000_000), timeout=0.01)
    (work / "go").write_text("")
    assert process.communicate() == (b"8000000\n", b"")


def test_a_command_whose_reader_has_left_is_killed_and_has_an_outcome(agent):
    with agent.spawn(["yes"], max_output=1 << 20) as process:
        process.stdout.readline()
    assert process.returncode == -9
    process = agent.spawn(["yes"])
    process.stdout.close()
    assert process.wait() == -9
    process = agent.spawn(["sleep", "1000"])
    process.close()
    assert process.wait() == -9


def test_kill_reaches_what_a_finished_command_has_left(agent):
    process = agent.spawn("sleep 1000 & echo $!")
    pid = int(process.communicate()[0])
    process.kill()
    assert has_ended(pid)


def test_output_that_cannot_be_decoded_is_not_passed_over(agent):
    process = agent.spawn("printf 'a\\377'", errors="strict")
    for _ in range(2):
        with pytest.raises(UnicodeDecodeError):
            process.stdout.read()


def test_a_stream_refuses_another_loop(agent):
    with pytest.raises(RuntimeError, match="belongs to the event loop"):
        asyncio.run(agent.spawn(["cat"], stdin=PIPE).aio.wait())


def test_a_forked_child_neither_kills_nor_keeps_its_parents_commands(address):
    script = """
import bellhop, os, sys
agent = bellhop.connect(sys.argv[1])
with agent.spawn(["cat"], stdin=bellhop.PIPE, text=True) as process:
    if os.fork() == 0:
        sys.exit()
    os.wait()
    print(process.communicate("alive")[0])
print(agent.spawn(["sleep", "1000"]).pid, flush=True)
if os.fork() != 0:
    agent.close()
sys.stdin.read()
"""
    with python(script, address, stdin=PIPE) as program:
        assert program.stdout.readline() == "alive\n"
        assert has_ended(int(program.stdout.readline()))
