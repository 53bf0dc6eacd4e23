"""Measure Bellhop: an echo against gRPC, files against tar, and a scan against find."""

import argparse
import subprocess
import sys

import echo
import files
import scan


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("only", nargs="?", choices=["echo", "files", "scan"], help="default: all")
    parser.add_argument("--rounds", type=int, default=7, help="runs of each (default: 7)")
    parser.add_argument("--alone", action="store_true", help="leave out gRPC, and its packages")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")

    try:
        if arguments.only in (None, "echo"):
            echo.run(arguments.rounds, arguments.alone)
        if arguments.only in (None, "files"):
            files.run(arguments.rounds)
        if arguments.only in (None, "scan"):
            scan.run(arguments.rounds)
    except (subprocess.SubprocessError, OSError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
