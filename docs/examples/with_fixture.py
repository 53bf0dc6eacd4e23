"""Usage: pytest with_fixture.py"""

import pytest

from bellhop import Sandbox


@pytest.mark.bellhop("code-interpreter")
def test_the_image_has_python(bellhop_sandbox: Sandbox) -> None:
    assert bellhop_sandbox.exec("command -v python").exit_code == 0
