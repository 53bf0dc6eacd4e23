"""Fill the cache ahead of time, so that no guest's boot has to wait for a download."""

import sys

import kernel
import packages
from host_tools import RigError

if __name__ == "__main__":
    try:
        kernel.find_or_fetch()
        packages.busybox()
        packages.sshd()
    except RigError as error:
        sys.exit(f"microvm: {error}")
