"""The fixture `bellhop_sandbox`, which pytest finds by its entry point."""

from collections.abc import Iterator

import pytest

from .. import Sandbox


def pytest_addoption(parser: pytest.Parser) -> None:
    purpose = "the template that the fixture bellhop_sandbox starts"
    parser.addoption("--bellhop-template", metavar="NAME", help=purpose)
    parser.addini("bellhop_template", purpose)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "bellhop(template, **options): what bellhop_sandbox starts")


@pytest.fixture
def bellhop_sandbox(request: pytest.FixtureRequest) -> Iterator[Sandbox]:
    """A new sandbox for this test. The marker `bellhop` takes the arguments of Sandbox.create."""
    marker = request.node.get_closest_marker("bellhop")
    args, options = (marker.args, dict(marker.kwargs)) if marker else ((), {})
    if not args and "template" not in options:
        config = request.config
        options["template"] = config.getoption("bellhop_template") or config.getini(
            "bellhop_template"
        )
        if not options["template"]:
            ways = "--bellhop-template, the ini option bellhop_template, or the marker bellhop"
            pytest.fail(f"bellhop_sandbox needs a template: name it with {ways}", pytrace=False)
    with Sandbox.create(*args, **options) as sandbox:
        yield sandbox
