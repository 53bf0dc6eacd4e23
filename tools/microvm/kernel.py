"""Debian's kernels: fetched with apt once, then kept unpacked in the user's cache."""

import os
import re
import shutil
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import modules
import packages
from host_tools import RigError, require, run

GUEST_PACKAGE = "linux-image-cloud-amd64"
NEWER_GUEST_PACKAGE = "linux-image-6.12-cloud-amd64"
NESTING_PACKAGE = "linux-image-amd64"  # The cloud kernel has no 9p.

BASE_MODULES = ("virtio_mmio", "vmw_vsock_virtio_transport", "vsock_loopback", "fuse")
DISK_MODULES = ("virtio_blk", "loop", "overlay")
NETWORK_MODULES = ("virtio_net",)
NESTING_MODULES = (
    *("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"),
    *("kvm_amd", "vhost_vsock", "tun", "loop", "crc32c_generic", "ext4"),
)
DECOMPRESSORS = {b"\x02\x21\x4c\x18": "lz4", b"\xfd7zX": "xz", b"\x28\xb5\x2f\xfd": "zstd"}


@dataclass(frozen=True)
class Kernel:
    folder: Path

    @property
    def image(self) -> Path:
        return self.folder / "vmlinux"

    @property
    def module_folder(self) -> Path:
        """Holds the modules as the package has them, which may be compressed."""
        return self.folder / "modules"

    def modules(self, *names: str) -> list[Path]:
        """Return these and their dependencies for insmod, in load order, less built-in ones."""
        return [module.path for module in modules.find(self.folder / "plain", names).values()]


def for_guest(package: str | None = None) -> Kernel:
    package = package or os.environ.get("BELLHOP_KERNEL_PACKAGE") or GUEST_PACKAGE
    return _find_or_fetch(package, BASE_MODULES + DISK_MODULES + modules.FOR_BOOT)


def for_nesting() -> Kernel:
    return _find_or_fetch(NESTING_PACKAGE, NESTING_MODULES)


def _find_or_fetch(package: str, names: tuple[str, ...]) -> Kernel:
    def keep(tree: Path, folder: Path) -> None:
        (folder / "vmlinux").write_bytes(_decompress(next(tree.glob("boot/vmlinuz-*"))))
        for part in ("modules", "plain"):
            (folder / part).mkdir()
        for name, module in modules.find(tree, names).items():
            shutil.copy(module.path, folder / "modules")
            (folder / "plain" / f"{name}.ko").write_bytes(module.code)

    # Named for the modules too, so that a cache which lacks one is not used.
    name = f"{package}-{zlib.crc32(' '.join(names).encode()):08x}"
    return Kernel(packages.cached(name, lambda: _resolve(package), keep))


def _resolve(package: str) -> str:
    """Return the package that holds the kernel, since a metapackage only depends on it."""
    require("apt-cache")
    try:
        listing = run("apt-cache", "depends", package).decode()
    except RigError as error:
        hint = f"apt does not know {package}; on Debian amd64, run: apt-get update"
        raise RigError(hint) from error
    match = re.search(r"Depends: (linux-image-\d\S*)", listing)
    return match[1] if match else package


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
