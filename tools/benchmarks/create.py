"""Time `Sandbox::create` on Firecracker, against a bare restore and a first ping."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import AGENT, BUILD, CHECKOUT, COMMAND, PROGRAMS, Words, build
from table import HEADING, Target, Work, row_of

RIG = CHECKOUT / "tools/microvm"


def kernel_folder() -> Path:
    """The rig's, which a nested guest can read though it has no network."""
    ask: Words = [sys.executable, "-Bc", "import kernel; print(kernel.for_guest().folder)"]
    return Path(subprocess.check_output(ask, cwd=RIG, text=True).strip())


def measure(rounds: int) -> None:
    """The part that needs KVM."""
    with tempfile.TemporaryDirectory() as name:
        folder, kernel = Path(name), kernel_folder()
        (folder / "root/etc").mkdir(parents=True)
        (folder / "root/etc/machine-id").touch()  # So that each sandbox has to write a new one.
        os.environ["BELLHOP_HOME"] = str(folder / "home")
        os.environ["PATH"] = f"{(BUILD / COMMAND).parent}:{os.environ['PATH']}"
        make: Words = [BUILD / COMMAND, "sandbox", "build", "bench", "--from", folder / "root"]
        make += ["--kernel", kernel / "vmlinux", "--modules", kernel / "modules", "--json"]
        version = json.loads(subprocess.check_output(make))["vmm_version"]
        lines = subprocess.check_output([BUILD / PROGRAMS / "create", "bench", str(rounds)])

    target = Target("create", ("bare restore",), most=1.25)
    work = Work(f"Firecracker {version}", "ms", 0, dict, [target])
    for line in lines.splitlines():
        bare, ours = (1000 * float(word) for word in line.split())
        work.rounds.append({"bare restore": bare, "create": ours})
    print(HEADING, row_of(work), sep="\n")


def run(rounds: int, is_nested: bool) -> None:
    if not shutil.which(os.environ.get("BELLHOP_FIRECRACKER") or "firecracker"):
        sys.exit("bench: create needs Firecracker, on PATH or in BELLHOP_FIRECRACKER")
    build(AGENT, COMMAND, "client/bellhop-monitor", f"{PROGRAMS}/create")
    subprocess.run([CHECKOUT / "tools/setup", "vm", *(["vmm"] if is_nested else [])], check=True)
    nesting: Words = [sys.executable, "-B", RIG / "nested.py"] if is_nested else []
    subprocess.run([*nesting, sys.executable, "-B", __file__, str(rounds)], check=True)


if __name__ == "__main__":
    measure(int(sys.argv[1]))
