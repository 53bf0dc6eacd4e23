"""LangChain's own checks of a backend. test_deepagents.py runs this file."""

import os

import pytest
from langchain_tests.integration_tests import SandboxIntegrationTests

from bellhop import Sandbox
from bellhop.adapters.deepagents import BellhopBackend


class TestBellhopBackend(SandboxIntegrationTests):
    @pytest.fixture(scope="class")
    def sandbox(self):
        with Sandbox.connect(os.environ["SANDBOX_ID"]) as sandbox:
            yield BellhopBackend(sandbox)
