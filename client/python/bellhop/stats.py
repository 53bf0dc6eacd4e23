"""The result of `stats`. Counts run from the boot, so a rate is the difference between two."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CpuStats:
    count: int
    user_ms: int
    system_ms: int
    idle_ms: int
    iowait_ms: int
    steal_ms: int
    load1: float
    load5: float
    load15: float


@dataclass(frozen=True)
class MemoryStats:
    total_bytes: int
    available_bytes: int
    cached_bytes: int
    swap_total_bytes: int
    swap_free_bytes: int
    oom_kills: int


@dataclass(frozen=True)
class PressureStats:
    resource: str
    some_ms: int
    full_ms: int
    some_percent: float
    full_percent: float


@dataclass(frozen=True)
class FileSystemStats:
    path: str
    type: str
    total_bytes: int
    used_bytes: int
    available_bytes: int
    total_inodes: int
    free_inodes: int


@dataclass(frozen=True)
class DiskStats:
    name: str
    reads: int
    read_bytes: int
    writes: int
    written_bytes: int
    busy_ms: int


@dataclass(frozen=True)
class NetworkStats:
    name: str
    received_bytes: int
    received_packets: int
    receive_errors: int
    sent_bytes: int
    sent_packets: int
    send_errors: int


@dataclass(frozen=True)
class CommandStats:
    job: str
    pid: int
    title: str
    running: bool
    cpu_ms: int
    memory_bytes: int
    pids: int


@dataclass(frozen=True)
class Stats:
    uptime_ms: int
    cpu: CpuStats
    memory: MemoryStats
    pressure: list[PressureStats]
    file_systems: list[FileSystemStats]
    disks: list[DiskStats]
    network: list[NetworkStats]
    commands: list[CommandStats]
