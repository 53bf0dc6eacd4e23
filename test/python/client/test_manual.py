import re
import sys

from harness import EXAMPLES, SOURCE, output_of

import bellhop


def test_the_tour_runs(address, work):
    output = output_of(sys.executable, EXAMPLES / "python_tour.py", address, work)
    assert output == "apple\npear\n1\n2\nprint('final')\n[0, 1, 2]\n"


def test_the_version_is_the_projects():
    assert f"version: '{bellhop.__version__}'" in (SOURCE / "meson.build").read_text()


def test_each_blocking_class_has_the_methods_of_its_twin():
    internal = {"open", "spawn", "start", "attach", "abort", "cancel", "result", "is_done"}
    internal |= {
        "read_channel",
        "outlive_handles",
        "call_beside",
        "unread",
        "owner",
        "output_so_far",
    }
    for name in bellhop.__all__:
        if twin := getattr(bellhop, "Async" + name, None):
            missing = {each for each in dir(twin) if each[0] != "_"} - set(
                dir(getattr(bellhop, name))
            )
            assert missing <= internal, name


def test_the_manual_names_every_method():
    words = set(re.findall(r"\w+", (SOURCE / "docs/python.md").read_text()))
    for kind in (bellhop.Agent, bellhop.Filesystem, bellhop.Process, bellhop.Sandbox):
        assert {each for each in dir(kind) if each[0] != "_"} <= words
