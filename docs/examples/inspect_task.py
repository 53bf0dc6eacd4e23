"""An Inspect AI task whose tools run in a sandbox."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash


@task
def read_a_note() -> Task:
    return Task(
        dataset=[Sample("What does note.txt say?", target="1024", files={"note.txt": "1024"})],
        solver=[use_tools(bash()), generate()],
        scorer=includes(),
        sandbox=("bellhop", "code-interpreter"),
    )
