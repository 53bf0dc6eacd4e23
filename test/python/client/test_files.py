import asyncio
import csv
import errno
import os
import random
import zipfile

import pytest
from harness import python

import bellhop

NOISE = random.Random(3).randbytes(5 << 20)


def test_text_and_bytes_come_back_as_they_were(files, work):
    files.write("a/b/note", "é\r\nend", mode=0o600)
    files.write("a/b/note", "!", append=True)
    assert files.read(work / "a/b/note") == "é\r\nend!"
    assert (files.stat("a/b/note").mode, files.stat("a/b/note").size) == (0o600, 8)
    for size in (0, 128 << 10, (128 << 10) + 1, len(NOISE)):
        files.write(b"\xff", NOISE[:size])
        assert files.read_bytes("\udcff", max_bytes=size) == NOISE[:size]
    assert [entry.name for entry in files.list()] == ["a", "\udcff"]
    assert "MemTotal" in files.read("/proc/meminfo")


def test_failures_are_the_built_in_ones(files):
    files.write("dir/file", NOISE)
    for kind, call in [
        (FileNotFoundError, lambda: files.stat("absent")),
        (FileNotFoundError, lambda: files.open("absent")),
        (FileNotFoundError, lambda: files.write("absent/a", "", parents=False)),
        (IsADirectoryError, lambda: files.read("dir")),
        (IsADirectoryError, lambda: files.write("dir", NOISE)),
        (NotADirectoryError, lambda: files.list("dir/file")),
        (FileExistsError, lambda: files.mkdir("dir")),
        (FileExistsError, lambda: files.rename("dir/file", "dir", replace=False)),
        (UnicodeDecodeError, lambda: files.read("dir/file")),
        (bellhop.TooLarge, lambda: files.read_bytes("dir/file", max_bytes=len(NOISE) - 1)),
        (ValueError, lambda: files.open("dir/file", "r+")),
        (ValueError, lambda: files.remove("", recursive=True)),
    ]:
        with pytest.raises(kind):
            call()
    with pytest.raises(OSError) as caught:
        files.remove("dir")
    assert caught.value.errno == errno.ENOTEMPTY
    files.remove("dir", recursive=True)
    files.remove("dir", missing_ok=True)
    assert files.list() == []


@pytest.mark.skipif(os.geteuid() != 0, reason="it acts as another user")
def test_a_handle_for_a_user_has_that_users_rights(agent, files):
    files.write("secret", "", mode=0o600)
    files.mkdir("theirs")
    files.chown("theirs", "nobody")
    nobody = agent.using(user="nobody", workdir="theirs")
    with pytest.raises(PermissionError):
        nobody.filesystem.read("../secret")
    nobody.filesystem.write("own", "")
    assert nobody.run("whoami; stat -c %U own").stdout == b"nobody\nnobody\n"


def test_a_listing_has_every_page(files, work):
    names = sorted(f"{number}" for number in range(2500))
    for name in names:
        (work / name).touch()
    assert [entry.name for entry in files.list()] == names


def test_paths_behave_as_pathlibs(agent, work):
    top = agent.path("a")
    (top / "b").mkdir(parents=True)
    top.mkdir(exist_ok=True)
    note = top / "b" / "note.txt"
    assert note.write_text("é") == 1
    (top / "link").symlink_to("b/note.txt")
    assert [(it.name, it.is_dir(), it.is_symlink()) for it in top.iterdir()] == [
        ("b", True, False),
        ("link", False, True),
    ]
    assert (top / (top / "link").readlink(), note.absolute()) == (note, agent.path(work) / note)
    moved = note.rename(note.with_suffix(".md"))
    assert (list(top.rglob("*.md")), moved.read_text(), note.exists()) == ([moved], "é", False)
    for kind, call in [
        (FileExistsError, top.mkdir),
        (IsADirectoryError, moved.parent.unlink),
        (NotADirectoryError, moved.rmdir),
        (TypeError, lambda: open(moved)),
    ]:
        with pytest.raises(kind):
            call()
    moved.unlink()
    moved.parent.rmdir()
    assert os.listdir(work / "a") == ["link"]


def test_a_file_whose_name_starts_with_a_tilde_is_not_taken_for_a_home(agent, work):
    (work / "~").mkdir()
    (work / "~/inside").write_text("here")
    (found,) = agent.filesystem.glob("*/inside")
    assert agent.filesystem.read(found) == "here"
    assert [it.name for it in agent.path(found).parent.iterdir()] == ["inside"]
    assert str(agent.path("~").absolute()) != str(work / "~")


def test_open_gives_files_that_libraries_can_use(files, work):
    with files.open("table", "w", newline="") as file:
        csv.writer(file).writerows([["é", "b\nc"], ["d", "e"]])
    with files.open("table", "a") as file:
        print("f,g", file=file)
    with files.open("table", newline="") as file:
        assert list(csv.reader(file)) == [["é", "b\nc"], ["d", "e"], ["f", "g"]]
    with files.open("a.zip", "wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("noise", NOISE)
    with files.open("a.zip", "rb") as file, zipfile.ZipFile(file) as archive:
        assert archive.read("noise") == NOISE
        (work / "a.zip").write_bytes(b"another")
        with pytest.raises(OSError, match="has changed"):
            file.seek(1)


@pytest.mark.parametrize("mode, data", [("w", "new"), ("wb", NOISE)], ids=["text", "bytes"])
def test_a_write_that_an_exception_ends_leaves_the_file_as_it_was(files, work, mode, data):
    files.write("file", "old")
    with pytest.raises(KeyError), files.open("file", mode) as file:
        file.write(data)
        raise KeyError
    assert (files.read("file"), os.listdir(work)) == ("old", ["file"])


def test_a_file_that_is_never_closed_is_still_written(address, work):
    script = """
import bellhop, sys
files = bellhop.connect(sys.argv[1], workdir=sys.argv[2]).filesystem
files.open("dropped", "w").write("one")
kept = files.open("kept", "w")
kept.write("two")
"""
    assert python(script, address, work).communicate()[0] == ""
    assert [(work / name).read_text() for name in ("dropped", "kept")] == ["one", "two"]


def test_a_line_without_end_runs_out_of_room(files, work):
    with open(work / "zeros", "wb") as file:
        file.truncate(65 << 20)
    for mode, use in [("r", next), ("rb", next), ("rb", lambda file: file.read())]:
        with files.open("zeros", mode) as file, pytest.raises(bellhop.TooLarge):
            use(file)


async def test_open_under_asyncio(agent):
    files = agent.aio.filesystem
    async with files.open("file", "w") as writer:
        await writer.write("é\n" * 200_000)
        assert not await files.exists("file")
    async with files.open("file") as reader:
        assert await reader.read(3) == "é\né"
        assert len([line async for line in reader]) == 199_999


def test_a_watch_tells_each_change_and_ends_with_its_path(files, work):
    files.mkdir("dir")
    with files.watch("dir", recursive=True) as watch:
        with pytest.raises(TimeoutError):
            watch.read(0.01)
        files.mkdir("dir/new")
        assert watch.read() == bellhop.FileEvent("created", f"{work}/dir/new")
        files.remove("dir", recursive=True)
        assert list(watch)[-1] == bellhop.FileEvent("removed", f"{work}/dir")


def test_an_edit_needs_exactly_one_match(files):
    files.write("file", b"aaa \xff b b", mode=0o750)
    for old, matches in [("b", 2), ("aa", 2), ("c", 0)]:
        with pytest.raises(bellhop.EditError) as caught:
            files.edit("file", old, "x")
        assert caught.value.matches == matches
    with pytest.raises(ValueError, match="empty"):
        files.edit("file", "", "x")
    assert (files.edit("file", "aaa", "$1"), files.edit("file", "b", "", replace_all=True)) == (
        1,
        2,
    )
    assert (files.read_bytes("file"), files.stat("file").mode) == (b"$1 \xff  ", 0o750)


def test_an_edit_keeps_a_files_crlf_line_ends_and_its_byte_order_mark(files):
    files.write("file", "\ufeffone\r\ntwo\r\nthree\r\n")
    files.edit("file", "one\ntwo", "1\n2")
    files.edit("file", "three", "3\n4")
    assert files.read("file") == "\ufeff1\r\n2\r\n3\r\n4\r\n"
    files.edit("file", "\r\n", "\n", replace_all=True)
    assert files.read("file") == "\ufeff1\n2\n3\n4\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
async def test_a_file_gets_one_byte_order_mark(agent, encoding):
    for mode in "wa":
        with agent.filesystem.open("file", mode, encoding) as file:
            file.write(mode)
    async with agent.aio.filesystem.open("file", "a", encoding) as writer:
        await writer.write("!")
    assert agent.filesystem.read_bytes("file") == "wa!".encode(encoding)


async def test_edits_at_once_do_not_undo_each_other(agent):
    files = agent.aio.filesystem
    await files.write("file", "abcdefgh")
    await asyncio.gather(*(files.edit("file", each, each.upper()) for each in "abcdefgh"))
    assert await files.read("file") == "ABCDEFGH"
