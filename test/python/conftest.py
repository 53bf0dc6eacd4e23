import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, Vmm, running_agent, serving

import bellhop

os.environ["PATH"] = f"{BUILD / 'client'}:{os.environ['PATH']}"


@pytest.fixture
def folder():
    """Shorter than `tmp_path`, for sockets, and open to the user nobody."""
    path = Path(tempfile.mkdtemp())
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


@pytest.fixture
def work(folder):
    """Where the agent's commands and relative paths start."""
    (folder / "work").mkdir()
    return folder / "work"


@pytest.fixture
def address(folder):
    with running_agent(folder / "agent.sock"):
        yield str(folder / "agent.sock")


@pytest.fixture
def agent(address, work):
    with bellhop.connect(address, workdir=str(work)) as agent:
        yield agent


@pytest.fixture
def files(agent):
    return agent.filesystem


@pytest.fixture
def vmm(folder, address, agent):
    vmm = Vmm(address)
    vmm.address = f"firecracker:{folder / 'vmm.sock'}:1023"
    with serving(folder / "vmm.sock", vmm.serve):
        yield vmm
