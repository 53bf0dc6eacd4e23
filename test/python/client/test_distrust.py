"""Answers that have the right form, and false contents."""

import contextlib
import json
import os

import pytest
from harness import answer, scripted, serving, wire

import bellhop
from bellhop.aio.file_calls import ListingBudget

ENTRY = {"type": "file", "size": 3, "mode": 0o644, "uid": 0, "gid": 0, "mtime_ns": 0}


@pytest.fixture
def guest(folder):
    with contextlib.ExitStack() as stack:

        def connect(methods, streams=()):
            stack.enter_context(serving(folder / "a.sock", scripted(methods, streams)))
            return stack.enter_context(bellhop.connect(folder / "a.sock"))

        yield connect


def streaming(start, channel, data, **result):
    return lambda id, _: (
        wire("stream_start", id, result=start)
        + wire("data", id, data, channel=channel)
        + answer(id, **result)
    )


@pytest.mark.parametrize(
    "names",
    [
        [""],
        ["."],
        [".."],
        ["../a"],
        ["a\0"],
        ["a", "a"],
        ["b", "a"],
        [{"base64": "Li4="}],
        ["\ud800"],
    ],
)
def test_a_listing_holds_only_names_that_a_file_can_have_each_once(guest, names):
    entries = [{**ENTRY, "name": name} for name in names]
    with pytest.raises(bellhop.BadReply):
        guest({"fs.list": lambda id, _: answer(id, entries=entries)}).filesystem.list("/")


def test_a_listing_without_end_runs_out_of_room(guest, monkeypatch):
    monkeypatch.setattr(ListingBudget, "LIMIT", 1 << 20)
    with pytest.raises(bellhop.TooLarge):
        guest({"fs.list": lambda id, _: answer(id, entries=[], next="a")}).filesystem.list("/")


def test_a_tree_without_end_is_not_pulled(guest, work):
    directory = {**ENTRY, "type": "dir", "name": "a"}
    methods = {"fs.stat": lambda id, _: answer(id, exists=True, **directory)}
    methods["fs.list"] = lambda id, _: answer(id, entries=[directory])
    with pytest.raises(bellhop.TooLarge, match="deep"):
        guest(methods).filesystem.pull("/a", work)
    assert os.listdir(work) == []


@pytest.mark.parametrize(
    "start, data", [(ENTRY, b"12"), (ENTRY, b"1234"), ({**ENTRY, "size_unknown": True}, b"123456")]
)
def test_a_file_of_another_size_than_was_announced_does_not_land(guest, work, start, data):
    methods = {"fs.stat": lambda id, _: answer(id, exists=True, **ENTRY)}
    methods["fs.read"] = lambda id, _: answer(id, b"1", eof=False)
    files = guest(methods, {"fs.download": streaming(start, "data", data)}).filesystem
    with pytest.raises((bellhop.BadReply, bellhop.TooLarge)):
        files.pull("/a", work, max_bytes=5)
    with pytest.raises((bellhop.BadReply, bellhop.TooLarge)):
        files.read("/a", max_bytes=5)
    assert os.listdir(work) == []


def test_an_outcome_of_the_wrong_shape_is_not_taken_for_success(guest):
    agent = guest({}, {"exec.stream": streaming({"job": "j", "pid": 7}, "later", b"ignored")})
    with pytest.raises(bellhop.BadReply, match="exit_code` is missing"):
        agent.run("true")


@pytest.mark.parametrize("high", [0, 1])
def test_a_scan_does_not_pass_by_a_summary_that_its_findings_belie(guest, high):
    summary = {"exit_code": 0, "partial": False, "findings": {"high": high, "medium": 0, "low": 0}}
    finding = dict.fromkeys(["stage", "check", "severity", "subject", "message", "fix"], "high")
    records = [
        {"record": "finding", **finding},
        {"record": "stage", "stage": "files", "state": "complete"},
        {"record": "summary", **summary},
    ]
    report = "".join(json.dumps(record) + "\n" for record in records).encode()
    with pytest.raises(bellhop.BadReply, match="does not agree"):
        guest({}, {"scan_stream": streaming({}, "stdout", report, **summary)}).scan(fail_on="high")
