"""Debian's cloud kernel: fetched with apt once, then kept unpacked in the user's cache."""

import lzma
import re
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import packages
from host_tools import RigError, require, run

METAPACKAGE = "linux-image-cloud-amd64"
MODULES = ("virtio_mmio", "vmw_vsock_virtio_transport", "vsock_loopback", "fuse")
DECOMPRESSORS = {b"\x02\x21\x4c\x18": "lz4", b"\xfd7zX": "xz", b"\x28\xb5\x2f\xfd": "zstd"}


@dataclass(frozen=True)
class Kernel:
    image: Path
    modules: list[Path]  # In load order.


def find_or_fetch() -> Kernel:
    """Return the cached kernel, fetching the current one if there is none."""
    # Named for the modules, so that a cache which lacks one is not used.
    name = f"kernel-{zlib.crc32(repr(MODULES).encode()):08x}"
    directory = packages.cached(name, _current_package, _keep)
    return Kernel(directory / "vmlinux", sorted(directory.glob("*.ko")))


def _keep(tree: Path, folder: Path) -> None:
    (folder / "vmlinux").write_bytes(_decompress(next(tree.glob("boot/vmlinuz-*"))))
    for position, (module, code) in enumerate(_collect_modules(tree).items()):
        (folder / f"{position:02}-{module}.ko").write_bytes(code)


def _current_package() -> str:
    require("apt-cache")
    hint = f"apt does not know {METAPACKAGE}; on Debian amd64, run: apt-get update"
    try:
        listing = run("apt-cache", "depends", METAPACKAGE).decode()
    except RigError as error:
        raise RigError(hint) from error
    match = re.search(r"\blinux-image-\d\S*", listing)
    if not match:
        raise RigError(hint)
    return match[0]


def _decompress(bzimage: Path) -> bytes:
    """Extract the ELF kernel, which QEMU starts through PVH with no unpacking in the guest."""
    image = bzimage.read_bytes()
    setup_sectors = image[0x1F1]  # Offsets are from the Linux x86 boot protocol.
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (setup_sectors + 1) * 512 + offset
    payload = image[start:start + length - 4]  # The last word is the unpacked size.
    if payload[:4] not in DECOMPRESSORS:
        raise RigError(f"{bzimage.name} uses an unknown compression")
    return run(DECOMPRESSORS[payload[:4]], "-dc", stdin=payload)


def _collect_modules(tree: Path) -> dict[str, bytes]:
    """Return MODULES and their dependencies in load order, leaving out built-in ones."""
    files = {path.name.split(".")[0].replace("-", "_"): path for path in tree.rglob("*.ko*")}
    ordered: dict[str, bytes] = {}

    def visit(name: str) -> None:
        if name in ordered or name not in files:
            return
        code = files[name].read_bytes()
        if files[name].suffix == ".xz":
            code = lzma.decompress(code)
        if match := re.search(rb"\0depends=([^\0]+)", code):
            for dependency in match[1].decode().split(","):
                visit(dependency.replace("-", "_"))
        ordered[name] = code

    for module in MODULES:
        visit(module)
    return ordered
