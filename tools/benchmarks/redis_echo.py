"""Redis on a Unix socket, measured by its own `redis-benchmark`."""

import csv
import shutil
import subprocess
from pathlib import Path

from bench import BUILD, Words
from programs import serving

TEXT = "thirty-two bytes, there and back"
CALLS = 320_000


def find_server() -> Path:
    """Debian's package of the server would start a service, and adds only a link to this file."""
    if installed := shutil.which("redis-server"):
        return Path(installed)
    link = BUILD / "redis-server"
    if not link.exists():
        link.symlink_to("/usr/bin/redis-check-rdb")
    return link


def calls_per_second(in_flight: int) -> float:
    def command(socket: Path) -> Words:
        no_network_or_disk = ["--port", "0", "--save", "", "--logfile", "/dev/null"]
        return [find_server(), "--unixsocket", socket, "--dir", socket.parent, *no_network_or_disk]

    with serving(command) as server:
        load = ["-c", "1", "-P", str(in_flight), "-n", str(CALLS), "--csv", "echo", TEXT]
        words: Words = ["redis-benchmark", "-s", server.socket, *load]
        output = subprocess.check_output(words, text=True, timeout=300)
    return float(next(csv.DictReader(output.splitlines()))["rps"])
