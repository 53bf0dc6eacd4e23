"""Measure Bellhop beside its peers, count what a call costs, and time trees, scans and starts."""

import argparse
import subprocess
import sys
from pathlib import Path

import boot_time
import counts
import create
import files
import peers
import python_client
import scan
import vsock

USUAL = [*peers.NAMES, "counts", "vsock"]
OTHERS = ["files", "scan", "boot", "create", "python"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    known = [*USUAL, *OTHERS]
    parser.add_argument(
        "works",
        nargs="*",
        metavar="WORK",
        help=f"any of {', '.join(known)} (default: all before {OTHERS[0]})",
    )
    parser.add_argument("--rounds", type=int, default=11, help="runs of each (default: 11)")
    parser.add_argument("--alone", action="store_true", help="leave out peers that need packages")
    parser.add_argument("--nested", action="store_true", help="run create on an emulated KVM")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the table there, as SVG")
    parser.add_argument(
        "--check-counts",
        type=Path,
        metavar="BUILD",
        help="only check that an echo in that build folder costs what the manual says",
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    for unknown in set(arguments.works) - set(known):
        parser.error(f"'{unknown}' is not one of {', '.join(known)}")
    works = arguments.works or USUAL

    try:
        if arguments.check_counts:
            counts.check(arguments.check_counts.resolve())
            return
        if names := [name for name in peers.NAMES if name in works]:
            peers.run(names, arguments.rounds, not arguments.alone, arguments.chart)
        if "counts" in works:
            counts.run()
        if "vsock" in works:
            vsock.run(arguments.rounds)
        if "files" in works:
            files.run(arguments.rounds)
        if "scan" in works:
            scan.run(arguments.rounds)
        if "boot" in works:
            boot_time.run(arguments.rounds)
        if "create" in works:
            create.run(arguments.rounds, arguments.nested)
        if "python" in works:
            python_client.run(arguments.rounds)
    except (subprocess.SubprocessError, OSError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
