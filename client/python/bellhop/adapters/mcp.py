"""An MCP server whose tools work in one guest. `bellhop-mcp` serves it on standard input."""

import functools
from collections.abc import Awaitable, Callable
from typing import ParamSpec

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from .. import STDOUT, AsyncAgent, AsyncShell, __version__, errors

P = ParamSpec("P")

# What fits in a model's context. Whatever is left out, the result says so.
_MAX_CHARACTERS = 50_000
_MAX_MATCHES = 200
_MAX_MATCH_CHARACTERS = 500


def _shorten(text: str, limit: int = _MAX_CHARACTERS) -> str:
    if len(text) > limit:
        gap = f"\n[{len(text) - limit} characters are left out]\n"
        text = text[: limit // 2] + gap + text[-limit // 2 :]
    return text.encode(errors="backslashreplace").decode()  # A file's name need not be UTF-8.


def _with_tool_errors(tool: Callable[P, Awaitable[str]]) -> Callable[P, Awaitable[str]]:
    """The SDK hides the message of any other exception from the model."""

    @functools.wraps(tool)
    async def call(*args: P.args, **kwargs: P.kwargs) -> str:
        try:
            return _shorten(await tool(*args, **kwargs))
        except errors.Error as error:
            raise ToolError(str(error)) from error

    return call


def make_server(agent: AsyncAgent, shell: AsyncShell) -> MCPServer:
    instructions = (
        "These tools work in an isolated Linux VM. For the file tools, give absolute paths: "
        "a relative one does not follow the shell's directory."
    )
    server = MCPServer(
        "bellhop", instructions=instructions, version=__version__, log_level="WARNING"
    )
    files = agent.filesystem

    async def run(command: str, timeout: float = 120) -> str:
        """Run a shell command. The directory and variables carry over to the next one.

        It has no input, and is killed after `timeout` seconds. End a server's command with `&`.
        """
        try:
            result = await shell.run(command, timeout=timeout, stderr=STDOUT)
        except (errors.TimeoutExpired, errors.OutputTooLarge) as error:
            raise ToolError(_shorten(f"{error.stdout!s}\n[killed: {error}]")) from error
        return result.stdout + (f"\n[exit status {result.exit_code}]" if result.exit_code else "")

    async def read_file(path: str, first_line: int = 1, max_lines: int = 2000) -> str:
        """Read a text file, or some of its lines."""
        text, count = "", 0
        async with files.open(path, "rb") as file:
            async for line in file:
                if (count := count + 1) < first_line:
                    continue
                is_full = len(text) + len(line) > _MAX_CHARACTERS - 100
                if text and (is_full or count >= first_line + max_lines):
                    return f"{text}[there is more; go on with first_line={count}]"
                text += line.decode(errors="replace")
        if first_line > max(count, 1):
            raise ToolError(f"the file has only {count} lines")
        return text

    async def write_file(path: str, content: str) -> str:
        """Create or replace a file, and the directories above it."""
        await files.write(path, content)
        return f"Wrote {path}"

    async def edit_file(path: str, old_text: str, new_text: str, replace_all: bool = False) -> str:
        """Replace exact text in a file. Unless `replace_all` is set, it must occur exactly once."""
        count = await files.edit(path, old_text, new_text, replace_all=replace_all)
        return f"Replaced {count} in {path}"

    async def list_directory(path: str = ".") -> str:
        """List a directory. The name of a directory in it ends with a slash."""
        names = [entry.name + "/" * entry.is_dir for entry in await files.list(path)]
        return "\n".join(names) or "[empty]"

    async def find_files(pattern: str, path: str = ".") -> str:
        """Find the paths below a directory that match a glob, such as `**/*.py`."""
        found = await files.glob(pattern, path, include_hidden=True)
        shown = [each for each in found if "/.git/" not in f"/{each}" or ".git" in pattern + path]
        return "\n".join(shown) or "[no matches]"

    async def search(
        pattern: str, path: str = ".", glob: str = "*", ignore_case: bool = False
    ) -> str:
        """Find the lines that match a pattern of `grep -E`, in a file or below a directory."""
        found = await files.grep(
            pattern, path, glob=glob, ignore_case=ignore_case, max_matches=_MAX_MATCHES + 1
        )
        lines = [f"{it.path}:{it.line}:{_shorten(it.text, _MAX_MATCH_CHARACTERS)}" for it in found]
        if len(lines) > _MAX_MATCHES:
            lines[-1] = "[there are more matches]"
        return "\n".join(lines) or "[no matches]"

    readers: list[Callable[..., Awaitable[str]]] = [read_file, list_directory, find_files, search]
    writers: list[Callable[..., Awaitable[str]]] = [run, write_file, edit_file]
    for tool in writers + readers:
        hints = ToolAnnotations(read_only_hint=tool in readers)
        server.add_tool(_with_tool_errors(tool), annotations=hints, structured_output=False)
    return server
