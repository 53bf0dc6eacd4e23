"""`bellhop-mcp`, under the official client."""

import os
import sys
from pathlib import Path

import pytest
from harness import poll_until

from bellhop import Sandbox

mcp = pytest.importorskip("mcp")


async def test_the_client_writes_runs_edits_and_searches(debian):
    command = str(Path(sys.executable).with_name("bellhop-mcp"))
    server = mcp.StdioServerParameters(
        command=command, args=["--template", debian], env=dict(os.environ)
    )

    async with mcp.Client(server) as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == fails, result.content
            return result.content[0].text

        tools = (await client.list_tools()).tools
        assert len(tools) == 7 and all(tool.description for tool in tools)
        await call("write_file", path="app/main.py", content="# 9\nprint(2 ** 9)\n")
        assert await call("run", command="cd app; python main.py") == "512\n"
        assert "2 times" in await call(
            "edit_file", True, path="app/main.py", old_text="9", new_text=""
        )
        await call("edit_file", path="app/main.py", old_text="9)", new_text="10)")
        assert await call("run", command="python main.py; exit 3") == "1024\n\n[exit status 3]"

        assert await call("read_file", path="app/main.py", first_line=2) == "print(2 ** 10)\n"
        assert "first_line=2]" in await call("read_file", path="app/main.py", max_lines=1)
        assert "no such file" in await call("read_file", True, path="absent")
        assert "app/" in (await call("list_directory")).split()
        assert await call("find_files", pattern="**/*.py") == "app/main.py"
        assert await call("search", pattern="pr.nt", path="app") == "app/main.py:2:print(2 ** 10)"
        assert "timed out" in await call("run", True, command="sleep 1000", timeout=0.1)
        assert "characters are left out" in await call("run", command="seq 20000")
    poll_until(lambda: not Sandbox.list())
