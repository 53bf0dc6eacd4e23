import os
import sys

import pytest
from harness import SOURCE, output_of, poll_until

from bellhop import Sandbox


def ask_rig(module, expression):
    script = f"import {module}; print({module}.{expression})"
    return output_of(sys.executable, "-Bc", script, cwd=SOURCE / "tools/microvm").strip()


def build(name, *words):
    kernel = ask_rig("kernel", "for_guest().folder")
    machine = ["--vmm=emulated", f"--kernel={kernel}/vmlinux", f"--modules={kernel}/modules"]
    output_of("bellhop", "sandbox", "build", name, *machine, *words)
    return name


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    os.environ["BELLHOP_HOME"] = str(path := tmp_path_factory.mktemp("sandboxes") / "home")
    yield path
    if left := [each.id for each in Sandbox.list()]:
        output_of("bellhop", "sandbox", "delete", *left)
    assert not left
    poll_until(lambda: not list(path.glob("sandboxes/*")))


@pytest.fixture(scope="session")
def debian(home):
    """With a user other than root, since the suites check what that user may not do."""
    if os.geteuid() != 0:
        pytest.skip("making a Debian root needs root")
    account = ["--user=user", "--run-user=root", "--run=useradd --create-home user"]
    return build("code-interpreter", "--from", ask_rig("debian_root", "tarball()"), *account)


@pytest.fixture(scope="session")
def busybox(home, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    (root / "bin").mkdir()
    output_of("cp", ask_rig("packages", "busybox()"), root / "bin")
    output_of(root / "bin/busybox", "--install", root / "bin")
    root.chmod(0o755)
    small = ["--memory=128M", "--disk=32M"]
    return build("busybox", "--from", root, "--user=1000", "--workdir=/work", *small)
