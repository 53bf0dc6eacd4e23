"""Inspect's own checks of a provider, whole."""

import asyncio
import runpy

import pytest
from harness import EXAMPLES

from bellhop import Sandbox

inspect_ai = pytest.importorskip("inspect_ai")
self_check = pytest.importorskip("inspect_ai.util._sandbox.self_check")
globals().update({name: getattr(self_check, name) for name in self_check.__all__})


@pytest.fixture(scope="module")
def sandbox_env(debian):
    from inspect_ai.util._sandbox.registry import registry_find_sandboxenv

    provider = registry_find_sandboxenv("bellhop")  # By its entry point.
    environments = asyncio.run(provider.sample_init("task", debian, {}))
    yield environments["default"]
    asyncio.run(provider.sample_cleanup("task", debian, environments, False))


async def test_a_missing_program_is_a_result_and_too_much_output_is_an_error(sandbox_env):
    assert (await sandbox_env.exec(["no-such-program"])).returncode == 127
    assert (await sandbox_env.exec(["pwd"], user="root")).stdout == "/home/user\n"
    with inspect_ai.util._sandbox.limits.override_max_exec_output_size(4):
        with pytest.raises(inspect_ai.util.OutputLimitExceededError) as caught:
            await sandbox_env.exec(["yes"])
    assert caught.value.truncated_output == "y\ny\n"


def test_the_example_task_runs_its_tool_in_a_sandbox(debian, tmp_path, monkeypatch):
    from inspect_ai.model import ModelOutput, get_model

    def reply(messages, *_):
        if messages[-1].role == "tool":
            return ModelOutput.from_content("mock", messages[-1].text)
        return ModelOutput.for_tool_call("mock", "bash", {"command": "cat note.txt"})

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    before = set(Sandbox.list())
    task = runpy.run_path(EXAMPLES / "inspect_task.py")["read_a_note"]
    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = inspect_ai.eval(task(), model=model, log_dir=str(tmp_path), display="none")
    assert log.results.scores[0].metrics["accuracy"].value == 1
    assert set(Sandbox.list()) <= before
