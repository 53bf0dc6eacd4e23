import glob
import os

import pytest

from bellhop import Match

NAMES = ["a.py", "b.txt", ".env", "src/c.py", "src/.d.py", "src/e/f.py", "src/e/g.c", ".git/h.py"]


@pytest.fixture(autouse=True)
def tree(work):
    for name in NAMES:
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(f"first\nneedle in {name}\n")


@pytest.mark.parametrize(
    "pattern",
    [
        "*",
        ".*",
        "**",
        "**/*.py",
        "*/*.py",
        "src/**/[!c].*",
        "?.txt",
        "src/e/g.c",
        "**/e",
        "x/*",
        "*/",
    ],
)
def test_glob_finds_what_pythons_own_does(files, work, pattern):
    expected = sorted(
        path.rstrip("/") for path in glob.glob(pattern, root_dir=work, recursive=True)
    )
    assert files.glob(pattern) == expected
    if pattern != "**":  # There, Python's also gives the root.
        assert files.glob(f"{work}/{pattern}") == [f"{work}/{path}" for path in expected]


def test_glob_takes_braces_and_a_root_and_follows_no_loop(files, work):
    (work / "src/e/loop").symlink_to("..")
    assert files.glob("**/*.{c,p{y,l}}", "src") == ["src/c.py", "src/e/f.py", "src/e/g.c"]
    assert files.glob("*.py", "src", include_hidden=True) == ["src/.d.py", "src/c.py"]
    with pytest.raises(FileNotFoundError):
        files.glob("*", "absent")
    with pytest.raises(ValueError, match="too many"):
        files.glob("{a,b}" * 50)


def test_grep_searches_all_but_git_and_binary_files(files, work):
    (work / "binary").write_bytes(b"\0needle\n")
    os.mkfifo(work / "fifo")
    assert files.grep("ne+dle") == [Match(it, 2, f"needle in {it}") for it in sorted(NAMES[:-1])]
    assert files.grep("first", "src/e/g.c") == [Match("src/e/g.c", 1, "first")]
    assert [it.path for it in files.grep("FIRST", "src", glob="*.c", ignore_case=True)] == [
        "src/e/g.c"
    ]
    assert [it.path for it in files.grep("first", work, glob="src/c.*")] == [f"{work}/src/c.py"]
    assert len(files.grep("first", max_matches=3)) == 3
    assert files.grep("ne+dle", fixed=True) == files.grep("x", glob="none") == []


def test_grep_takes_any_name_any_pattern_and_any_line_end(files, work):
    names = ["-v", "a:1", "a:1:b", "new\nline", "sp ace", "\udcff"]
    for name in names:
        (work / name).write_bytes(b"-e $(x) caf\xe9:2\r\n")
    assert files.grep("-e $(x)", fixed=True) == [
        Match(it, 1, "-e $(x) caf\ufffd:2") for it in names
    ]
    (work / "a.py").write_text("ÉTÉ")
    assert files.grep("été", ignore_case=True) == [Match("a.py", 1, "ÉTÉ")]


def test_grep_goes_through_more_files_than_one_command_takes(files, work):
    for number in range(1500):
        (work / f"{number:0200}").write_text("many")
    assert len(files.grep("many")) == 1500


def test_grep_says_what_is_wrong(files):
    for pattern in ("(", "a\nb"):
        with pytest.raises(ValueError, match="grep"):
            files.grep(pattern)
    with pytest.raises(FileNotFoundError):
        files.grep("a", "absent")


@pytest.mark.parametrize(
    "contents, pattern, text",
    [
        (b"a foo\r\n", "(x$|foo$)", "a foo"),
        (b"\xef\xbb\xbfimport os\n", "^import", "import os"),
        ("café foo".encode(), "^caf. ", "café foo"),
        ("é".encode() + b"\xff\n", "é", "é\ufffd"),
        (b"a$ ^b\n", r"a[$] \^b[^$^]*$", "a$ ^b"),
        (b"x\n" * 300_000 + b"\0\nlate\n", "late", "late"),
    ],
    ids=["crlf", "bom", "utf-8", "bad byte", "no anchors", "late nul"],
)
def test_grep_reads_files_as_people_save_them(files, work, contents, pattern, text):
    (work / "saved").write_bytes(contents)
    assert [(it.path, it.text) for it in files.grep(pattern)] == [("saved", text)]


def test_links_to_directories_and_to_themselves(agent, work):
    (work / "self").symlink_to("self")
    (work / "link").symlink_to("src")
    assert agent.filesystem.glob("*/*.py") == ["link/c.py", "src/c.py"]
    assert agent.filesystem.glob("*/") == ["link", "src"]
    assert not agent.path("self").exists()
