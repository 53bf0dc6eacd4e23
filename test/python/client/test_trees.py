import asyncio
import os
import random
import stat

import pytest
from harness import poll_until

import bellhop
from bellhop.aio.host_tree import OutgoingFile


def describe(top):
    def one(path):
        found = path.lstat()
        if path.is_symlink():
            return os.readlink(path)
        return found.st_mode, found.st_mtime_ns, path.is_file() and path.read_bytes()

    return {path.relative_to(top): one(path) for path in [top, *top.rglob("*")]}


@pytest.fixture
def source(folder):
    chance, top = random.Random(4), folder / "source"
    directories = [top]
    top.mkdir()
    for number in range(60):
        path = chance.choice(directories) / f"{chance.choice(['~', '-', ' ', chr(0xDCFF)])}{number}"
        if number % 5 == 0:
            path.mkdir(chance.choice([0o700, 0o755]))
            directories.append(path)
        elif number % 7 == 0:
            path.symlink_to(chance.choice(["/etc", "..", "dangling"]))
        else:
            path.write_bytes(chance.randbytes(chance.choice([0, 10, 256 << 10, 1_500_000])))
            path.chmod(chance.choice([0o444, 0o600, 0o755]))
    return top


def test_a_tree_comes_back_the_same_and_a_copy_can_be_repeated(files, source, folder, work):
    (folder / "back").mkdir()
    pushed = files.push(source, ".")
    pulled = files.pull("source", folder / "back")
    assert describe(source) == describe(work / "source") == describe(folder / "back/source")
    assert (pushed.files, pushed.directories, pushed.links) == (41, 13, 7)
    assert (pulled.destination, pulled.bytes) == (str(folder / "back/source"), pushed.bytes)
    assert (files.push(source, "."), files.pull("source", folder / "back")) == (pushed, pulled)


@pytest.mark.parametrize("direction", ["push", "pull"])
@pytest.mark.parametrize(
    "what, to, made",
    [
        ("a", "d", "d/a/f"),
        ("a/", "new", "new/f"),
        ("a/.", "d", "d/f"),
        ("a/f", "d", "d/f"),
        ("a/f", "new", "new"),
        ("a/f", "new/", "new/f"),
    ],
)
def test_a_copy_is_placed_as_cp_would(files, work, monkeypatch, direction, what, to, made):
    monkeypatch.chdir(work)
    files.write("a/f", "text")
    files.mkdir("d", mode=0o700)
    getattr(files, direction)(what, to)
    assert ((work / made).read_text(), files.stat("d").mode) == ("text", 0o700)


@pytest.mark.parametrize("direction", ["push", "pull"])
def test_what_is_left_out(files, work, direction):
    for name in ("keep", "x.o", ".git/HEAD", "top", "sub/top", "sub/build/a", "build"):
        files.write(f"a/{name}", "", mode=0o4755)
    os.mkfifo(work / "a/fifo")
    exclude = ["*.o", ".git", "./top", "build/"]
    assert getattr(files, direction)(work / "a", work / "b", exclude=exclude).skipped == ["fifo"]
    assert files.glob("**", "b", include_hidden=True) == ["b/build", "b/keep", "b/sub", "b/sub/top"]
    assert stat.S_IMODE((work / "b/keep").stat().st_mode) == 0o755


def test_a_pull_follows_no_link_that_an_earlier_one_made(files, folder, work):
    outside = folder / "outside"
    outside.mkdir()
    (outside / "file").write_text("safe")
    files.mkdir("one")
    files.symlink(outside, "one/dir")
    files.symlink(outside / "file", "one/file")
    files.pull("one/.", folder / "copy")
    files.write("two/file", "evil")
    files.pull("two/.", folder / "copy")
    files.write("two/dir/file", "evil")
    for what, to in [("two/.", "copy"), ("two/dir/.", "copy/dir")]:
        with pytest.raises(NotADirectoryError):
            files.pull(what, folder / to)
    assert (os.listdir(outside), (outside / "file").read_text()) == (["file"], "safe")


def test_a_pull_past_its_limit_writes_nothing(files, folder):
    files.write("a/f", "12345")
    with pytest.raises(bellhop.TooLarge):
        files.pull("a", folder / "copy", max_bytes=4)
    assert not (folder / "copy").exists()


async def test_a_cancelled_pull_leaves_no_part_of_a_file(agent, work, folder):
    with open(work / "huge", "wb") as file:
        file.truncate(20 << 30)
    (folder / "to").mkdir()
    task = asyncio.create_task(agent.aio.filesystem.pull("huge", folder / "to"))
    await asyncio.to_thread(poll_until, lambda: os.listdir(folder / "to"))
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert os.listdir(folder / "to") == []


def test_a_push_takes_one_version_of_a_file_or_fails(folder):
    path = folder / "file"
    path.write_text("old")
    file = OutgoingFile(bytes(path), follow=False)
    path.write_text("saved since the listing")
    assert (file.read(5), file.entry.size) == (b"saved", 23)
    path.write_text("and again, while it is being read")
    with pytest.raises(OSError, match="changed"):
        file.read(100)
    file.close()
