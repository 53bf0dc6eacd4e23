"""A kernel's modules, and the part of them that the agent needs in an initramfs."""

import gzip
import lzma
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cpio import Archive
from host_tools import RigError, run

# What the agent may load as it boots. It loads only those that the machine turns out to need.
FOR_BOOT = (
    *("virtio_mmio", "virtio_pci", "vmw_vsock_virtio_transport", "virtio_blk", "virtio_net"),
    *("virtio_console", "virtio_rng", "virtio_balloon", "virtio_pmem", "nd_pmem"),
    *("virtio_scsi", "sd_mod"),
    *("loop", "overlay", "crc32c_generic", "ext4", "erofs", "squashfs", "virtiofs"),
)

# What the kernel would ask modprobe for, so that the module itself does not list it.
ALSO_NEEDED = {"vfat": ("nls_cp437", "nls_ascii"), "9p": ("9pnet_virtio",)}


@dataclass(frozen=True)
class Module:
    path: Path
    code: bytes  # Not compressed, even if the file is.
    needs: list[str]


def find(folder: Path, names: Iterable[str]) -> dict[str, Module]:
    """Return these modules and all that they need, in load order. One with no file is built in."""
    files = {_plain(path.name.split(".")[0]): path for path in sorted(folder.rglob("*.ko*"))}
    found: dict[str, Module] = {}

    def visit(name: str) -> None:
        if name in found or name not in files:
            return
        code = _read(files[name])
        listed = re.search(rb"\0depends=([^\0]+)", code)
        needs = _plain(listed[1].decode()).split(",") if listed else []
        for dependency in needs:
            visit(dependency)
        found[name] = Module(files[name], code, needs)

    for name in names:
        visit(_plain(name))
    return found


def add_to(archive: Archive, folder: Path, more: Sequence[str] = ()) -> None:
    """Add the modules for a boot, and those named in `more`, with a modules.dep for them."""
    implied = (other for name in more for other in ALSO_NEEDED.get(name, ()))
    found = find(folder, (*FOR_BOOT, *more, *implied))
    if not found:
        raise RigError(f"{folder} holds none of the modules for a boot; name /lib/modules/RELEASE")
    for name in more:
        if _plain(name) not in found:
            raise RigError(f"{folder} holds no module {name}")
    magic = re.search(rb"\0vermagic=(\S+)", next(iter(found.values())).code)
    # Not /lib, which is often a link. The kernel would not replace a directory with that.
    place = f"/usr/lib/modules/{magic[1].decode() if magic else folder.name}"

    lines = []
    needed: dict[str, set[str]] = {}
    for name, module in found.items():
        direct = [other for other in module.needs if other in found]
        needed[name] = set(direct).union(*(needed[other] for other in direct))
        # As depmod writes it: indirect dependencies too, with the first to load at the end.
        files = (found[other].path.name for other in reversed(found) if other in needed[name])
        lines.append(" ".join([f"{module.path.name}:", *files]) + "\n")
        archive.add_file(f"{place}/{module.path.name}", module.path.read_bytes())
    archive.add_file(f"{place}/modules.dep", "".join(lines).encode())


def _plain(name: str) -> str:
    return name.replace("-", "_")


def _read(path: Path) -> bytes:
    content = path.read_bytes()
    if path.suffix == ".zst":
        return run("zstd", "-dc", stdin=content)
    if path.suffix == ".gz":
        return gzip.decompress(content)
    return lzma.decompress(content) if path.suffix == ".xz" else content
