"""A Deep Agent whose tools run in a sandbox."""

from deepagents import create_deep_agent
from langchain_core.language_models import BaseChatModel

from bellhop import Sandbox
from bellhop.adapters.deepagents import BellhopBackend


def ask(model: BaseChatModel, question: str) -> str:
    with Sandbox.create("code-interpreter") as sandbox:
        agent = create_deep_agent(model, backend=BellhopBackend(sandbox))
        state = agent.invoke({"messages": [{"role": "user", "content": question}]})
    return str(state["messages"][-1].content)
