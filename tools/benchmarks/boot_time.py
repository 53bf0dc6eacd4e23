"""Time from the start of an emulated VM to its first ping, with and without the boot's steps."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import AGENT, BUILD, CHECKOUT, COMMAND, Words, build, print_row, ratios, summary

RIG: Words = [sys.executable, "-B", CHECKOUT / "tools/microvm/boot.py"]
FLAGS = "-- --listen vsock:1023 --no-auth"

# What the agent does by itself, as a user's script would do it in front of the agent.
SCRIPT = """
mount -t proc proc /proc; mount -t devtmpfs dev /dev; mount -t tmpfs run /run
mkdir /run/upper /run/work /run/root
mount -t overlay -o lowerdir=/,upperdir=/run/upper,workdir=/run/work overlay /run/root
mkdir /run/root/data; mount /dev/vdb /run/root/data; hostname box
ip address add 192.0.2.2/24 dev eth0; ip link set eth0 up; ip route add default via 192.0.2.1
exec chroot /run/root /bellhop-agent --listen vsock:1023 --no-auth
"""


def seconds_to_ping(folder: Path, words: Words) -> float:
    """The clock starts with QEMU, which opens the console's log at once."""
    with tempfile.TemporaryDirectory(dir=folder) as name:
        directory = Path(name)
        devices: Words = ["--disk", folder / "data", "--link", directory / "link"]
        with subprocess.Popen([*RIG, "--dir", directory, *devices, *words]) as rig:
            try:
                while not (directory / "console.log").exists() and rig.poll() is None:
                    time.sleep(0.001)
                start = time.perf_counter()
                address = f"firecracker:{directory}/vsock.sock:1023"
                subprocess.run([BUILD / COMMAND, "-c", address, "wait"], check=True)
                seconds = time.perf_counter() - start
                subprocess.run([BUILD / COMMAND, "-c", address, "shutdown"], check=True)
                rig.wait()
                return seconds
            finally:
                rig.terminate()


def make_contenders(folder: Path) -> dict[str, Words]:
    (folder / "empty").mkdir()
    (folder / "fstab").write_text("LABEL=data /data ext4 defaults 0 2\n")
    (folder / "hostname").write_text("box\n")
    initramfs = folder / "agent.cpio"
    pack: Words = [CHECKOUT / "tools/initramfs", "--agent", BUILD / AGENT, folder / "empty"]
    subprocess.run([*pack, initramfs], check=True)
    mke2fs: Words = ["/sbin/mke2fs", "-q", "-t", "ext4", "-L", "data", folder / "data", "16M"]
    subprocess.run(mke2fs, check=True, stdout=subprocess.DEVNULL)

    files: Words = [f"--file={folder / name}:/etc/{name}" for name in ("fstab", "hostname")]
    alone: Words = ["--initramfs", initramfs, "--root", f"{folder}/root:ro", *files]
    network = "--ip 192.0.2.2/24 --gateway 192.0.2.1"
    script: Words = ["--root", f"{folder}/scripted:ro", f"--file={BUILD / AGENT}:/bellhop-agent"]
    return {
        "drivers only": [*alone, "--append", FLAGS],
        "every step": [*alone, "--append", f"root=/dev/vda {FLAGS} --overlay tmpfs {network}"],
        "a shell script": [*script, "--", "/bin/sh", "-ec", SCRIPT],
    }


def run(rounds: int) -> None:
    build(AGENT, COMMAND)
    subprocess.run([CHECKOUT / "tools/setup", "vm"], check=True)
    with tempfile.TemporaryDirectory() as name:
        contenders = make_contenders(Path(name))
        times: dict[str, list[float]] = {label: [] for label in contenders}
        for _ in range(rounds):
            for label, words in contenders.items():
                times[label].append(seconds_to_ping(Path(name), words))

    print_row("Boot", ["Seconds to the first ping", "Against drivers only"])
    for label, seconds in times.items():
        print_row(label, [summary(seconds, 2), ratios(seconds, times["drivers only"])])
