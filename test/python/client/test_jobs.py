import random

import pytest
from harness import poll_until, running_agent

import bellhop
from bellhop import PIPE


def test_a_job_outlives_its_connection_and_starts_once(address, agent):
    with bellhop.connect(address) as first, first.start(["cat"], name="j", stdin=PIPE) as job:
        job.stdin.write("early ")
    assert agent.using(workdir="/").attach("j").pid == job.pid
    with bellhop.connect(address) as second:
        assert second.start(["cat"], name="j", stdin=PIPE).pid == job.pid
    with pytest.raises(FileExistsError):
        agent.start(["true"], name="j")
    assert agent.attach("j", text=True, stdin=PIPE).communicate("late") == ("early late", "")
    assert [(each.job, each.exit_code) for each in agent.jobs()] == [("j", 0)]
    agent.remove_job("j")
    with pytest.raises(FileNotFoundError):
        agent.attach("j")


def test_a_lossless_job_goes_through_resets_with_each_byte_once(vmm):
    vmm.cut_after = 1_100_000
    data = random.Random(2).randbytes(4 << 20)
    with bellhop.connect(vmm.address) as agent:
        job = agent.start(["cat"], stdin=PIPE, lossless=True)
        assert job.communicate(data) == (data, b"")
    assert job.returncode == 0 and vmm.connections > 5


def test_output_that_the_agent_has_dropped_is_not_passed_over_in_silence(agent):
    job = agent.start("head -c 3000000 /dev/zero")
    job.wait()
    late = agent.attach(job.name)
    with pytest.raises(bellhop.OutputLost) as caught:
        late.stdout.read()
    assert caught.value.count + len(late.stdout.read()) == 3_000_000


def test_a_job_is_ended_only_by_a_signal(agent):
    with pytest.raises(KeyError), agent.start(["sleep", "1000"], name="j") as job:
        with pytest.raises(TimeoutError):
            job.wait(0.01)
        raise KeyError
    job = agent.attach("j")
    assert job.poll() is None
    job.terminate()
    poll_until(lambda: job.poll() == -15)
    agent.remove_job("j")
    later = agent.start(["cat"], name="j", stdin=PIPE)
    job.kill()
    assert later.communicate("alive") == (b"alive", b"")


def test_a_gap_in_stderr_costs_none_of_stdout(agent):
    agent.start("echo kept; head -c 3000000 /dev/zero >&2", name="j").wait()
    job = agent.attach("j")
    with pytest.raises(bellhop.OutputLost):
        job.communicate()
    assert job.communicate()[0] == b"kept\n"


def test_a_guest_that_drops_every_connection_is_given_up(vmm, agent):
    agent.start("head -c 100000 /dev/zero", name="j").wait()
    vmm.cut_after = 5000
    with bellhop.connect(vmm.address) as through, pytest.raises(ConnectionError):
        through.start("head -c 100000 /dev/zero", name="j", cwd=agent.run("pwd").stdout[:-1]).wait()
    assert vmm.connections == 20


def test_a_job_of_an_agent_that_stops_for_good_says_so(folder):
    with running_agent(folder / "a.sock") as program, bellhop.connect(folder / "a.sock") as agent:
        job = agent.start("echo up; sleep 1000")
        job.stdout.readline()
        program.terminate()
        with pytest.raises(bellhop.Error) as caught:
            job.wait()
    assert caught.value.code == "stopped"
