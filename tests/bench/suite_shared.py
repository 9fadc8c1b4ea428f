"""Frames in shared memory: the delay to a reader, and what more readers cost the daemon."""

import concurrent.futures
import contextlib
import tempfile
import time
from pathlib import Path

from harness import Bench
from suite_live import RATE, Cameras, delay_row

# suite_live has put these on the path.
from borrowing import Borrower
from serving import HEADER, Daemon

SETTLING_FRAMES = 2 * RATE
CONFIG = """[streams.door]
input = "{url}"
filters = ["adjust contrast=1.1 saturation=1.3"]
outputs = [{{ listen = "door.sock", format = "shared" }}]
"""


def cpu_seconds(pid: int) -> float:
    """Of the threads that a process and its descendants have now."""
    threads = list(Path(f"/proc/{pid}/task").iterdir())
    children = [int(child) for thread in threads for child in (thread / "children").read_text().split()]
    own = sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
    return own + sum(map(cpu_seconds, children))


def read_delays(reader: Borrower, count: int) -> list[float]:
    """In ms, from decoding until the reader has read a byte from each page of the frame."""
    delays: list[float] = []
    while len(delays) < count:
        loan = reader.borrow()
        length, flags, _, _, decoded = HEADER.unpack(loan.header)[7:12]
        if not flags & 1 and loan.buffer[:length:4096]:
            delays.append((time.time_ns() - decoded) / 1e6)
        reader.give_back(loan)
    return delays


def measure(bench: Bench, url: str, count: int, frames: int) -> tuple[list[float], float]:
    """The delays of all readers, and the daemon's milliseconds of CPU for each frame."""
    with (tempfile.TemporaryDirectory() as folder,
          Daemon(Path(folder), CONFIG.format(url=url), program=bench.program) as daemon,
          concurrent.futures.ThreadPoolExecutor(count) as pool, contextlib.ExitStack() as stack):
        readers = [stack.enter_context(Borrower(daemon.folder / "door.sock")) for _ in range(count)]
        list(pool.map(read_delays, readers, [SETTLING_FRAMES] * count))
        frames_before, before = daemon.stream("door")["frames_out"], cpu_seconds(daemon.process.pid)
        delays = [delay for own in pool.map(read_delays, readers, [frames] * count) for delay in own]
        used = cpu_seconds(daemon.process.pid) - before
        filtered = daemon.stream("door")["frames_out"] - frames_before
    return delays, 1000 * used / filtered


def run(bench: Bench) -> None:
    if not bench.wants("shared memory"):
        return
    frames = RATE * min(16, bench.options.seconds)
    with Cameras(bench) as cameras:
        delays, one = measure(bench, cameras.url, 1, frames)
        delay_row(bench, "shared memory: delay with adjust, as RGBA", delays, 10)
        _, eight = measure(bench, cameras.url, 8, frames)
    bench.row("shared memory: CPU with eight readers", f"{eight:.2f} ms a frame, with one {one:.2f}", eight / one,
              most=1.1)
