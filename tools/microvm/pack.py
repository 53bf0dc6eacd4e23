"""Turn the agent and a directory into an initramfs, in which the agent is PID 1.

The agent goes in as /bellhop-agent, with its manifest, and /init is a link to it. Modes, times,
links and devices are kept. What you own becomes root's, so this needs no root. A name that ends in
.gz is compressed.
"""

import argparse
import gzip
import io
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cpio
import modules
from host_tools import RigError, is_dynamic

AGENT = "bellhop-agent"
MANIFEST = f"{AGENT}.sha256"


def find_agent() -> Path:
    built = Path(__file__).resolve().parents[2] / "build/agent" / AGENT
    found = shutil.which(AGENT) or shutil.which(str(built))
    if not found:
        raise RigError(f"no {AGENT} is installed or built; name one with --agent")
    return Path(found)


def agent_archive(agent: Path, root: Path) -> cpio.Archive:
    """Return the agent's part, to precede that of `root`. The kernel unpacks both, in order."""
    program = agent.read_bytes()
    if not program.startswith(b"\x7fELF") or is_dynamic(program):
        raise RigError(f"{agent} is not a static program, and so could not start in the image")
    for name in ("init", AGENT, MANIFEST):
        if os.path.lexists(root / name):
            raise RigError(f"{root / name} is in the agent's way; move it")

    archive = cpio.Archive()
    archive.add(".", stat.S_IFDIR | 0o755)  # The kernel's own lets anybody write to it.
    archive.add_file(AGENT, program, 0o755)
    archive.add("init", stat.S_IFLNK | 0o777, AGENT.encode())
    places = (agent.resolve().parent / place / MANIFEST for place in (".", "../share/bellhop"))
    if manifest := next(filter(Path.is_file, places), None):
        archive.add_file(MANIFEST, manifest.read_bytes())
    archive.add("tmp", stat.S_IFDIR | 0o1777)
    # The kernel opens it for init, before any /dev is mounted.
    archive.add("dev/console", stat.S_IFCHR | 0o600, rdev=(5, 1))
    return archive


def walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        yield path
        if path.is_dir() and not path.is_symlink():
            yield from walk(path)


def write_tree(root: Path, out: io.BufferedIOBase) -> None:
    inodes: dict[tuple[int, int], int] = {}
    for path in walk(root):
        status = path.lstat()
        is_file = stat.S_ISREG(status.st_mode)
        is_first = (status.st_dev, status.st_ino) not in inodes
        target = os.fsencode(os.readlink(path)) if path.is_symlink() else b""
        size = status.st_size if is_file and is_first else len(target)
        if size > cpio.LARGEST_NUMBER:
            raise RigError(f"{path} has 4 GiB or more, which an initramfs cannot hold")
        is_mine = status.st_uid == os.getuid() != 0
        out.write(
            cpio.header(
                str(path.relative_to(root)),
                status.st_mode,
                size,
                owner=(0, 0) if is_mine else (status.st_uid, status.st_gid),
                rdev=(os.major(status.st_rdev), os.minor(status.st_rdev)),
                mtime=min(max(int(status.st_mtime), 0), cpio.LARGEST_NUMBER),
                inode=inodes.setdefault((status.st_dev, status.st_ino), len(inodes) + 1),
                links=status.st_nlink if is_file else 1,
            )
        )
        start = out.tell()
        out.write(target)
        if is_file and is_first:
            with path.open("rb") as file:
                shutil.copyfileobj(file, out)
        if out.tell() - start != size:
            raise RigError(f"{path} changed while it was read")
        out.write(cpio.padding(size))
    out.write(cpio.TRAILER)


def pack(first_part: cpio.Archive, root: Path, output: Path) -> None:
    if root.resolve() in output.resolve().parents:
        raise RigError(f"{output} would be a part of itself; put it outside {root}")
    if output.exists() and not output.is_file():
        raise RigError(f"{output} is not a regular file")
    if not output.parent.is_dir():
        raise RigError(f"there is no directory {output.parent}")
    # Beside it, so that a failure leaves an earlier image as it was.
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        draft = Path(scratch, output.name)
        is_packed = output.suffix == ".gz"
        with gzip.GzipFile(draft, "wb", 6, mtime=0) if is_packed else draft.open("wb") as out:
            out.write(first_part.to_bytes())
            write_tree(root, out)
        draft.replace(output)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/initramfs", description=__doc__)
    add = parser.add_argument
    add("--agent", type=Path, metavar="FILE", help="default: the one on PATH, else that in build")
    add(
        "--modules",
        type=Path,
        metavar="DIR",
        help="add what a boot needs of a kernel's modules, from its /lib/modules/RELEASE",
    )
    add(
        "--module",
        action="append",
        default=[],
        metavar="NAME",
        help="add this one too, such as xfs; may be repeated",
    )
    add("directory", type=Path, help="the guest's root; it may be empty")
    add("output", type=Path, help="such as initramfs.cpio")
    args = parser.parse_args()
    if args.module and not args.modules:
        parser.error("--module needs --modules")
    try:
        first_part = agent_archive(args.agent or find_agent(), args.directory)
        if args.modules:
            modules.add_to(first_part, args.modules, args.module)
        pack(first_part, args.directory, args.output)
    except RigError as error:
        sys.exit(f"initramfs: {error}")
    except OSError as error:
        sys.exit(f"initramfs: {error.filename or args.output}: {error.strerror}")


if __name__ == "__main__":
    main()
