"""Fill the cache ahead of time, so that no guest's boot has to wait for a download.

With the argument `vmm`, it also fetches the kernel of nested.py.
"""

import sys

import kernel
import packages
from host_tools import RigError

if __name__ == "__main__":
    try:
        kernel.for_guest()
        kernel.for_guest(kernel.NEWER_GUEST_PACKAGE)
        if "vmm" in sys.argv:
            kernel.for_nesting()
        packages.busybox()
        packages.sshd()
        packages.promtool()
    except RigError as error:
        sys.exit(f"microvm: {error}")
