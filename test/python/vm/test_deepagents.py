import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from harness import EXAMPLES

from bellhop import Sandbox

pytest.importorskip("deepagents")
pytest.importorskip("langchain_tests")


@pytest.mark.timeout(900)
def test_langchains_suite_passes_whole(debian, tmp_path):
    """The suite wants the contract of Deep Agents 0.6. Since 0.7, `write` replaces a file and
    `glob` gives absolute paths, in code that a backend inherits."""
    older = Path(sys.prefix, "deepagents-0.6")
    if not older.exists():
        pytest.skip("it needs the Deep Agents 0.6 that `tools/setup python` installs")
    here = Path(__file__).parent
    words = [
        "-m",
        "pytest",
        "-q",
        "--noconftest",
        "-p",
        "no:cacheprovider",
        here / "langchain_suite.py",
    ]
    with Sandbox.create(debian) as sandbox:
        # The suite starts Python hundreds of times, which QEMU runs faster at fixed addresses.
        sandbox.exec("sysctl kernel.randomize_va_space=0", user="root", check=True)
        changes = {"SANDBOX_ID": sandbox.id, "PYTHONPATH": f"{older}:{os.environ['PYTHONPATH']}"}
        result = subprocess.run(
            [sys.executable, *words], env={**os.environ, **changes}, capture_output=True, text=True
        )
    assert result.returncode == 0 and "\n86 passed" in result.stdout, result.stdout


def test_the_example_agent_uses_each_kind_of_tool_of_todays_deep_agents(debian):
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    class Model(GenericFakeChatModel):
        """It calls the tools in `steps`, and then answers with their results."""

        def bind_tools(self, *_, **__):
            return self

        def _generate(self, messages, *args, **kwargs):
            results[:] = [each.text for each in messages if each.type == "tool"]
            return super()._generate(messages, *args, **kwargs)

    path = {"file_path": "/tmp/a/b.py"}
    steps = [
        ("write_file", {**path, "content": "draft"}),
        ("write_file", {**path, "content": "print(2 ** 9)"}),
        ("edit_file", {**path, "old_string": "9", "new_string": "10"}),
        ("glob", {"pattern": "*.py", "path": "/tmp/a"}),
        ("execute", {"command": "python /tmp/a/b.py"}),
        ("execute", {"command": "echo begun; sleep 1000", "timeout": 2}),
    ]
    calls = [[{"name": name, "args": args, "id": str(n)}] for n, (name, args) in enumerate(steps)]
    replies = [*(AIMessage("", tool_calls=call) for call in calls), AIMessage("done")]
    results = []
    ask = runpy.run_path(EXAMPLES / "deep_agent.py")["ask"]
    assert ask(Model(messages=iter(replies)), "Go.") == "done"
    assert "/tmp/a/b.py" in results[3] and results[4].startswith("1024\n")
    assert results[5].startswith("begun\n\n[killed, since it timed out after 2 s]")
