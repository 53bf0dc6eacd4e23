"""The copies of `fs.upload` and `exec.stream`, with a socat at each end of a Unix socket."""

import os
import subprocess
import time
from pathlib import Path

from bench import MIB, Words
from programs import serving

SOCAT: Words = ["socat", "-b", str(MIB)]
ROOM = "sndbuf=262144"  # As Bellhop asks for.


def seconds_to_upload(source: Path, target: Path) -> float:
    with serving(lambda path: [*SOCAT, "-u", f"UNIX-LISTEN:{path}", f"CREATE:{target}"]) as server:
        start = time.perf_counter()
        subprocess.run([*SOCAT, "-u", f"OPEN:{source}", f"UNIX:{server.socket},{ROOM}"], check=True)
        os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
        return time.perf_counter() - start


def seconds_to_stream(source: Path) -> float:
    command = f"EXEC:cat {source},pipes"
    with serving(lambda path: [*SOCAT, "-U", f"UNIX-LISTEN:{path},{ROOM}", command]) as server:
        start = time.perf_counter()
        subprocess.run([*SOCAT, "-u", f"UNIX:{server.socket}", "/dev/null"], check=True)
        return time.perf_counter() - start
