"""An ext4 image of an archive's files, made without needing root."""

import stat
import tempfile
from pathlib import Path

from cpio import Archive
from host_tools import RigError, run

SIZE = "128M"


def write(archive: Archive, image: Path) -> None:
    """`mke2fs -d` would give the files to whoever runs it, so debugfs adds them one by one."""
    with tempfile.TemporaryDirectory(dir=image.parent) as scratch:
        script = []
        for number, (path, entry) in enumerate(archive.entries.items()):
            if set(str(path)) & set('"\n'):
                raise RigError(f"debugfs cannot take the name {path}")
            name = f'"{path.name or "."}"'
            script.append(f'cd "/{path.parent}"')
            if stat.S_ISLNK(entry.mode):
                script.append(f'symlink {name} "{entry.data.decode()}"')
                continue
            if stat.S_ISREG(entry.mode):
                Path(scratch, str(number)).write_bytes(entry.data)
                script.append(f"write {number} {name}")
            elif stat.S_ISCHR(entry.mode):
                script.append(f"mknod {name} c {entry.rdev[0]} {entry.rdev[1]}")
            elif path.name:
                script.append(f"mkdir {name}")
            fields = {"mode": entry.mode, "uid": entry.uid, "gid": entry.uid}
            script += (f"set_inode_field {name} {field} {value}" for field, value in fields.items())

        folder = Path(scratch)
        # Otherwise the guest would write 8 MiB of empty inodes, at a random moment after its mount.
        options = ["-q", "-t", "ext4", "-b", "4096", "-E", "lazy_itable_init=0"]
        run("mke2fs", *options, "image", SIZE, cwd=folder)
        run("debugfs", "-w", "-f", "-", "image", stdin="\n".join(script).encode(), cwd=folder)
        (folder / "image").replace(image)
