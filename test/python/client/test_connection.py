import asyncio
import concurrent.futures
import errno
import gc
import multiprocessing
import os
import pickle
import time

import pytest
from harness import BUILD, answer, has_ended, output_of, running_agent, scripted, serving

import bellhop


def make_key(path):
    return output_of(BUILD / "client/bellhop", "keygen", path).split()[1]


@pytest.fixture
def custom(folder):
    with running_agent(folder / "custom.sock", program="test/custom-agent"):
        with bellhop.connect(folder / "custom.sock") as agent:
            yield agent


def test_methods_of_ones_own_are_called_by_name(custom):
    assert custom.call("x.echo", {"a": [1, "é", None]}) == {"a": [1, "é", None]}
    assert custom.call_with_body("x.body").body == b"raw"
    with custom.open_stream("exec.stream", {"cmd": "cat", "stdin": True}) as stream:
        stream.write("stdin", "hello")
        stream.end()
        assert list(stream) == [bellhop.Chunk("stdout", b"hello")]
        assert (stream.start["pid"] > 1, stream.wait()["exit_code"]) == (True, 0)


def nested(depth):
    return {"a": nested(depth - 1)} if depth > 1 else {}


def test_a_mistake_is_not_sent_and_costs_no_other_call_its_connection(custom):
    bystander = custom.spawn(["cat"], stdin=bellhop.PIPE)
    for code, call in [
        ("unknown_method", lambda: custom.call("x.unheard_of")),
        ("invalid_params", lambda: custom.call("scan_stream")),
        ("invalid_params", lambda: custom.open_stream("ping")),
        ("invalid_params", lambda: custom.call("x.echo", {"a": b"bytes"})),
        ("invalid_params", lambda: custom.call("x.echo", {"a": float("nan")})),
        ("invalid_params", lambda: custom.call("x.echo", {"a": "\ud800"})),
        ("invalid_params", lambda: custom.call("x.echo", nested(32))),
        ("too_large", lambda: custom.call("x.echo", {"a": "x" * (4 << 20)})),
    ]:
        with pytest.raises(bellhop.Error) as caught:
            call()
        assert (caught.value.code, caught.value.delivery) == (code, "not_sent")
    assert custom.call("x.echo", nested(31)) == nested(31)
    assert bystander.communicate(b"alive") == (b"alive", b"")


def test_threads_share_a_connection(custom):
    def echo(number):
        return custom.call("x.echo", {"n": number})["n"], custom.run(["echo", str(number)]).stdout

    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        assert list(pool.map(echo, range(200))) == [(n, b"%d\n" % n) for n in range(200)]
    assert custom.status()["counters"]["connections"] == 1


def test_a_handle_works_on_one_loop_after_another_and_in_a_forked_child(agent):
    for _ in range(2):
        assert asyncio.run(agent.aio.run("echo a")).stdout == b"a\n"
    child = multiprocessing.get_context("fork").Process(target=lambda: agent.run("touch made"))
    child.start()
    child.join()
    assert (child.exitcode, agent.filesystem.exists("made")) == (0, True)


async def test_calls_wait_their_turn_at_the_agents_limits(folder):
    with running_agent(folder / "a.sock", "--max-jobs", "2", "--max-calls", "4"):
        async with bellhop.connect_async(folder / "a.sock") as agent:
            results = await asyncio.gather(*(agent.run(["echo", str(n)]) for n in range(30)))
    assert [int(each.stdout) for each in results] == list(range(30))


def test_keys_are_tried_in_turn(folder):
    make_key(folder / "wrong")
    with running_agent(folder / "a.sock", "--authorized-key", make_key(folder / "right")):
        right = folder / "right"
        right.write_bytes(b"\xef\xbb\xbf" + right.read_bytes().replace(b"\n", b"\r\n"))
        with bellhop.connect(folder / "a.sock", key=[folder / "wrong", right]) as agent:
            assert agent.status()["client"]["allowed_by"] == "key"
        for key in (None, folder / "wrong"):
            with pytest.raises(PermissionError) as caught:
                bellhop.connect(folder / "a.sock", key=key)
            assert (caught.value.code, caught.value.delivery) == ("unauthenticated", "not_sent")


def test_a_key_that_cannot_be_used_is_refused_with_the_reason(folder):
    make_key(folder / "key")
    (folder / "key").chmod(0o644)
    for key, reason in [
        (folder / "key", "chmod 600"),
        (folder / "key.pub", "not an OpenSSH private key"),
        ((folder / "key").read_text(), "and not its text$"),
    ]:
        with pytest.raises(bellhop.Error, match=reason):
            bellhop.connect("/nowhere", key=key)


def test_the_key_signs_no_text_of_the_guests_choosing(folder):
    make_key(folder / "key")
    with serving(folder / "a.sock", scripted({}, authenticated=False, nonce="AAAA")):
        with pytest.raises(bellhop.BadReply, match="nonce"):
            bellhop.connect(folder / "a.sock", key=folder / "key")


@pytest.mark.parametrize("text", ["tcp:localhost:1", "a.sock", "vsock:1", "sandbox:1", ""])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(ValueError, match="not an address"):
        bellhop.connect(text)


def test_every_form_of_a_unix_address_works(agent, address, folder):
    deep = folder / ("d" * 200)
    deep.mkdir()
    (deep / "link").symlink_to(address)
    for form in (f"unix:{address}", f"unix://{address}", str(deep / "link")):
        with bellhop.connect(form) as other:
            assert other.call("ping") == {"ready": True}


def test_connect_gives_up_with_the_last_reason(folder):
    with pytest.raises(ConnectionError, match="no such file or directory, for 0.2 s") as caught:
        bellhop.connect(folder / "none", timeout=0.2)
    assert caught.value.delivery == "not_sent"


@pytest.mark.parametrize("late_answers", [0, 1])
def test_a_call_after_a_snapshot_goes_out_on_a_new_connection(vmm, late_answers):
    vmm.late_answers = late_answers
    with bellhop.connect(vmm.address) as agent:
        vmm.snapshot()
        time.sleep(0.02)  # No snapshot is quicker than that.
        assert agent.run("echo once").stdout == b"once\n"
    assert vmm.connections == 2


async def test_an_answer_that_a_snapshot_held_back_does_not_spare_a_call_the_check(vmm):
    async with bellhop.connect_async(vmm.address) as agent:
        await agent.call("exec", {"cmd": "sleep", "args": ["0.02"]})
        vmm.snapshot()
        assert (await agent.run("echo once")).stdout == b"once\n"
    assert vmm.connections == 2


def test_a_call_that_a_reset_cuts_short_has_an_unknown_outcome(vmm):
    vmm.cut_after = 50_000
    with bellhop.connect(vmm.address) as agent:
        with pytest.raises(ConnectionError) as caught:
            agent.run(["yes"])
        assert caught.value.delivery == "unknown"
        assert agent.run("echo again").stdout == b"again\n"


def test_a_silent_agent_is_given_up(folder):
    with serving(folder / "a.sock", scripted({"ping": lambda *_: b""})):
        with bellhop.connect(folder / "a.sock", keepalive=1) as agent:
            with pytest.raises(bellhop.Disconnected, match="silent"):
                agent.ping()


def test_a_quiet_connection_is_kept_alive(address):
    with bellhop.connect(address, keepalive=2) as agent:
        assert agent.run(["sleep", "2.5"]).exit_code == 0


def test_closing_or_dropping_the_handle_kills_its_commands(address):
    agent = bellhop.connect(address)
    process = agent.spawn(["sleep", "1000"])
    agent.close()
    assert has_ended(process.pid)
    for use in (process.wait, agent.ping):
        with pytest.raises(bellhop.Error, match="was closed"):
            use()
    pid = bellhop.connect(address).spawn(["sleep", "1000"]).pid
    gc.collect()
    assert has_ended(pid)


def test_an_error_is_the_built_in_one_and_can_be_pickled(agent):
    with pytest.raises(FileNotFoundError) as missing:
        agent.filesystem.read("absent")
    with pytest.raises(bellhop.CalledProcessError) as failed:
        agent.run("echo out; exit 3", check=True)
    one, other = pickle.loads(pickle.dumps((missing.value, failed.value)))
    assert (one.errno, one.filename, one.delivery) == (errno.ENOENT, "absent", "answered")
    assert one.strerror == os.strerror(errno.ENOENT)
    assert (type(one), str(one)) == (bellhop.NotFound, str(missing.value))
    assert (other.returncode, other.stdout) == (3, b"out\n")


def test_stats_and_scans_are_typed(agent, work):
    assert agent.stats().cpu.count == os.cpu_count()
    (work / "sh").touch()
    (work / "sh").chmod(0o4777)
    report = agent.scan(".", stages="files", fail_on="high")
    assert "/sh" in [finding.subject for finding in report.findings]
    assert ([stage.stage for stage in report.stages], report.passed) == (["files"], False)


def test_restored_sends_the_time_and_fresh_entropy_and_asks_for_its_feature(folder):
    seen = []
    methods = {"ping": lambda id, _: answer(id)}
    methods["machine.restored"] = lambda id, params: seen.append(params) or answer(id)
    with serving(folder / "a.sock", scripted(methods)), bellhop.connect(folder / "a.sock") as agent:
        before = time.time_ns()
        agent.restored(hostname="one", authorized_keys="ssh-ed25519 AAAA comment\n")
        agent.restored()
        with pytest.raises(bellhop.Error, match="newer agent"):
            agent.restored(ip="10.0.0.2/24")
    assert before < seen[0]["time_ns"] < seen[1]["time_ns"] < time.time_ns()
    assert seen[0]["entropy"] != seen[1]["entropy"]
    assert (seen[0]["hostname"], seen[0]["authorized_keys"]) == ("one", ["AAAA"])
