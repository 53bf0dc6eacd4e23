"""Bellhop beside gRPC, Cap'n Proto, Redis, qemu-ga, socat, tar and the raw socket."""

import resource
import subprocess
import tempfile
from pathlib import Path

import chart
from bench import AGENT, CHECKOUT, COMMAND, PROGRAMS, build
from table import HEADING, Target, Work, row_of
from works import Works

US = "Bellhop"
RPC = ("Cap'n Proto", "gRPC")

# Ten times the work may take a quarter more than ten times as long, for noise and for caches.
LINEAR = 0.8


def plan(works: Works) -> dict[str, list[Work]]:
    def faster(*peers: str, times: float = 1) -> Target:
        return Target(US, peers, least=times)

    def within(times: float, *peers: str) -> Target:
        return Target(US, peers, most=times)

    rate = "thousand calls/s"
    # fmt: off
    return {
        "echo": [
            Work("32-byte echo, 64 in flight", rate, 0, works.many_echoes,
                 [faster(*RPC, times=14), faster("Redis", times=1.2)], is_charted=True),
            Work("32-byte echo, one in flight", "µs", 1, works.one_echo,
                 [within(1, *RPC), within(1.15, "raw, epoll")], is_charted=True),
        ],
        "download": [
            Work("`fs.download` of 1 GiB", "GiB/s", 2, works.download,
                 [faster("gRPC", times=3), faster("sendfile", times=0.9)], is_charted=True),
        ],
        "upload": [
            Work("`fs.upload` of 1 GiB, best of five", "GiB/s", 2, works.upload,
                 [faster("socat")], is_charted=True),
        ],
        "tree": [
            Work("`/usr/include`, against two `tar` on a pipe", "s", 2, works.tree,
                 [Target(way, ("tar",), most=1) for way in ("push", "pull")]),
        ],
        "stream": [
            Work("`exec.stream` of 1 GiB", "GiB/s", 2, works.stream,
                 [faster("socat")], is_charted=True),
        ],
        "exec": [
            Work("`exec` of `/bin/true`", "ms", 2, works.exec,
                 [within(1.4, "posix_spawn")], is_charted=True),
        ],
        "ping": [
            Work("ping during a download", "µs", 0, works.ping,
                 [Target("99th percentile", ("idle median",), most=20)]),
        ],
        "idle": [
            Work("idle agent", "MiB resident", 2, works.idle_memory,
                 [within(3), Target("after work", most=3)]),
            Work("idle agent", "wake-ups in 3 s", 0, works.wake_ups, [within(0)]),
            Work("stripped static agent", "MB", 2, works.binary_size, [within(4.5)]),
        ],
        "start": [
            Work("start to first ping", "ms", 2, works.start, [within(5, "posix_spawn")]),
        ],
        "connections": [
            Work("2,000 idle connections", "KiB each", 1, works.connection_memory,
                 [Target("host", most=16), Target("server", most=16)]),
            Work("more connections on one thread", rate, 0, works.more_connections,
                 [Target("with 2,000", ("with 20",), least=0.8)]),
        ],
        "growth": [
            Work("ten times the calls in flight", rate, 0, works.more_calls,
                 [Target("with 640", ("with 64",), least=LINEAR)]),
            Work("ten times the file", "GiB/s", 2, works.more_bytes,
                 [Target("1,024 MiB", ("102 MiB",), least=LINEAR)]),
        ],
    }
    # fmt: on


NAMES = list(plan(Works(Path(), has_peers=False)))


def prepare(has_peers: bool) -> None:
    programs = ["bellhop-echo", "bellhop-host", "raw"]
    if has_peers:
        subprocess.run([CHECKOUT / "tools/setup", "bench"], check=True)
        programs += ["capnp", "grpc"]
    option = "-Dpeers=" + ("enabled" if has_peers else "disabled")
    build(option, AGENT, COMMAND, *(f"{PROGRAMS}/{name}" for name in programs))
    most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))


def run(names: list[str], rounds: int, has_peers: bool, chart_file: Path | None) -> None:
    prepare(has_peers)
    with tempfile.TemporaryDirectory() as folder:
        all_works = plan(Works(Path(folder), has_peers))
        chosen = [work for name in names for work in all_works[name]]
        print(HEADING)
        for work in chosen:
            work.rounds = [work.measure() for _ in range(rounds)]
            print(row_of(work), flush=True)
    print()
    if chart_file:
        chart_file.write_text(chart.draw([work for work in chosen if work.is_charted]))
