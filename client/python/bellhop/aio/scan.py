"""Reads a scan's report, and checks it against its own summary."""

from collections import Counter
from dataclasses import dataclass

from ..errors import BadReply, TooLarge
from ..protocol.frames import parse_object
from ..protocol.values import decode
from ..results import Finding, ScanReport, ScanStage
from .stream import AsyncStream, channel_reader

_SEVERITIES = ("low", "medium", "high")
_MAX_LINE_BYTES = 1 << 20
_MAX_REPORT_BYTES = 64 << 20


@dataclass
class _Counts:
    low: int
    medium: int
    high: int


@dataclass
class _Summary:
    exit_code: int
    partial: bool
    findings: _Counts


async def read_report(stream: AsyncStream, fail_on: str | None) -> ScanReport:
    findings: list[Finding] = []
    stages: list[ScanStage] = []
    summary: _Summary | None = None
    size = 0
    async for line in channel_reader(stream, "stdout", _MAX_LINE_BYTES):
        if (size := size + len(line)) > _MAX_REPORT_BYTES:
            raise TooLarge(f"the scan's report has over {_MAX_REPORT_BYTES} bytes")
        if summary:
            raise BadReply("the scan's report goes on after its summary")
        record = parse_object(line)
        if record.get("record") == "finding":
            findings.append(decode(Finding, record, "finding"))
        elif record.get("record") == "stage":
            stages.append(decode(ScanStage, record, "stage"))
        elif record.get("record") == "summary":
            summary = decode(_Summary, record, "summary")
    result = decode(_Summary, await stream.wait())

    # Callers decide by the summary, so it must not report less than the lines do.
    counts = Counter(finding.severity for finding in findings)
    failing = _SEVERITIES[_SEVERITIES.index(fail_on) :] if fail_on in _SEVERITIES else ()
    if (
        not stages
        or summary != result
        or result.findings != _Counts(*(counts[severity] for severity in _SEVERITIES))
        or (result.exit_code == 0 and any(counts[severity] for severity in failing))
    ):
        raise BadReply("the scan's report does not agree with its summary")
    is_partial = any(stage.state not in ("complete", "unavailable") for stage in stages)
    return ScanReport(findings, stages, result.exit_code, result.partial or is_partial)
