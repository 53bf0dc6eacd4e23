"""Usage: python_tour.py ADDRESS DIRECTORY. Runs commands and edits files in that directory."""

import asyncio
import sys

import bellhop

address, directory = sys.argv[1:]

with bellhop.connect(address, workdir=directory) as agent:
    print(agent.run(["sort"], input="pear\napple\n", text=True, check=True).stdout, end="")

    with agent.spawn("seq 2", text=True) as process:
        for line in process.stdout:
            print(bellhop.printable(line.rstrip()))

    agent.filesystem.write("app/main.py", "print('draft')\n")
    for match in agent.filesystem.grep("draft", glob="*.py"):
        agent.filesystem.edit(match.path, "draft", "final")

    with agent.shell() as shell:
        shell.run("cd app; name=main")
        print(shell.run("cat $name.py", timeout=60).stdout, end="")


async def main() -> None:
    async with bellhop.connect_async(address) as agent:
        results = await asyncio.gather(*(agent.run(f"exit {n}") for n in range(3)))
        print([result.exit_code for result in results])


asyncio.run(main())
