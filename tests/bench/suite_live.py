"""The daemon: the delay from decoder to reader, how many cameras it carries, and what each costs in memory."""

import contextlib
import json
import re
import shutil
import socket
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Iterator, Sequence

from harness import Bench, output_of

sys.path.append(str(Path(__file__).resolve().parents[1] / "daemon"))
from serving import HEADER, Daemon, connect, running, wait_for  # noqa: E402

RATE = 30
YU12_BYTES = 1920 * 1080 * 3 // 2
SETTLING_SECONDS = 5
SLOW_CHAIN = ["denoise"]


class Cameras(contextlib.AbstractContextManager["Cameras"]):
    """Sends each client H.264 in MPEG-TS over TCP, frame by frame, at a camera's pace from when it connects."""

    def __init__(self, bench: Bench) -> None:
        clip = bench.clip(frames=RATE * (bench.options.seconds + 90))
        data = bench.made(".ts", ["-i", clip.path, "-c", "copy", "-omit_video_pes_length", "0"]).read_bytes()
        starts = [at for at in range(0, len(data), 188) if data[at + 1:at + 3] == b"\x41\x00"]  # Of PES on PID 256.
        self.frames = [memoryview(data)[a:b] for a, b in zip([0, *starts[1:]], [*starts[1:], len(data)])]
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.url = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.send, args=[self.listener.accept()[0]], daemon=True).start()

    def send(self, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            start = time.monotonic()
            for number, frame in enumerate(self.frames):
                time.sleep(max(0, start + number / RATE - time.monotonic()))
                client.sendall(frame)


class Viewer(threading.Thread):
    """Reads whole frames: in the frames format, or with `raw_bytes` bare. It notes when each came, and how late."""

    def __init__(self, connection: socket.socket, raw_bytes: int = 0) -> None:
        super().__init__(daemon=True)
        self.connection, self.raw_bytes = connection, raw_bytes
        self.arrivals: list[tuple[float, float]] = []
        connection.settimeout(None)  # So that one call takes a whole frame, outside the interpreter's lock.
        self.start()

    def run(self) -> None:
        pixels = bytearray(1920 * 1080 * 4)
        length, flags, decoded = self.raw_bytes, 0, 0
        with self.connection:
            while self.raw_bytes or len(header := self.connection.recv(HEADER.size, socket.MSG_WAITALL)) == HEADER.size:
                if not self.raw_bytes:
                    length, flags, _, _, decoded = HEADER.unpack(header)[7:12]
                if self.connection.recv_into(pixels, length, socket.MSG_WAITALL) < length:
                    return
                if not flags & 1:
                    self.arrivals.append((time.monotonic(), (time.time_ns() - decoded) / 1e6))


def watch(viewers: Sequence[Viewer], seconds: float) -> list[float]:
    """The delays, in ms, of all frames that come in this long, once every stream has settled."""
    wait_for(lambda: all(viewer.arrivals for viewer in viewers), "the first frames")
    time.sleep(SETTLING_SECONDS)
    start = time.monotonic()
    time.sleep(seconds)
    return [delay for viewer in viewers for when, delay in viewer.arrivals if start <= when < start + seconds]


@contextlib.contextmanager
def served(bench: Bench, url: str, count: int, filters: Sequence[str],
           pixels: str) -> Iterator[tuple[Daemon, list[Viewer]]]:
    table = f"input = '{url}'\nfilters = {json.dumps(filters)}\n"
    config = "".join(f"[streams.s{i}]\n{table}outputs = [{{ listen = '{i}.sock', pixels = '{pixels}' }}]\n"
                     for i in range(count))
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), config, program=bench.program) as daemon:
        yield daemon, [Viewer(connect(daemon.folder / f"{i}.sock")) for i in range(count)]


def host_mib(processes: Sequence[int]) -> float:
    """Shared pages are divided among those that share them."""
    maps = "".join(Path(f"/proc/{process}/smaps").read_text() for process in processes)
    return sum(map(int, re.findall(r"^Pss: +(\d+)", maps, re.M))) / 1024


def gpu_mib() -> float:
    if not shutil.which("nvidia-smi"):
        return 0
    used = output_of(["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"])
    return sum(map(float, used.split()))


def bare_delays(seconds: int) -> list[float]:
    """Of RGBA frames through a Unix socket alone. Some virtual machines take long to give its buffers memory."""
    pixels, (sender, receiver) = bytes([1]) * (1920 * 1080 * 4), socket.socketpair()
    viewer = Viewer(receiver)
    with sender:
        for _ in range(seconds * RATE):
            sender.sendall(HEADER.pack(b"PXMF", 1, 64, b"RGBA", 0, 0, 0, len(pixels), 0, 0, 0, time.time_ns(), 0, 0))
            sender.sendall(pixels)
            time.sleep(1 / RATE)
    return [delay for _, delay in viewer.arrivals]


def delay_row(bench: Bench, name: str, delays: list[float], most: float | None = None) -> None:
    bench.row(name, f"p99 of {len(delays)}; median {statistics.median(delays):.1f} ms",
              statistics.quantiles(delays, n=100)[-1], most=most, unit=" ms")


def delay_rows(bench: Bench, url: str) -> None:
    seconds = min(20, bench.options.seconds)
    for pixels in ("RGBA", "YU12"):
        if bench.wants(name := f"delay with adjust, as {pixels}"):
            with served(bench, url, 1, ["adjust contrast=1.1 saturation=1.3"], pixels) as (_, viewers):
                delay_row(bench, name, watch(viewers, seconds), 8 if bench.on_gpu else 15)
    if bench.wants(name := "delay of a bare socket, as RGBA"):
        delay_row(bench, name, bare_delays(seconds))

    if bench.wants(name := "delay under a chain that is too slow"):
        with served(bench, url, 1, SLOW_CHAIN * (64 if bench.on_gpu else 1), "YU12") as (_, viewers):
            delays = watch(viewers, seconds)
        frame_ms = 1000 * seconds / len(delays)
        bench.row(name, f"longest, in frames of {frame_ms:.0f} ms", max(delays) / frame_ms, most=4)


def ffmpeg_for_each(bench: Bench, url: str, count: int) -> tuple[float, float, float]:
    """The streams' worth of frames that `count` processes deliver, and each one's host and GPU memory."""
    seconds, idle = min(15, bench.options.seconds), gpu_mib()
    command = bench.ffmpeg(Path("URL"), bench.program_opencl(bench.kernel), ["-f", "rawvideo", "-"])
    with contextlib.ExitStack() as stack:
        processes, viewers = [], []
        for _ in range(count):
            ours, theirs = socket.socketpair()
            with theirs:
                processes.append(stack.enter_context(
                    running([url if word == Path("URL") else word for word in command], stdout=theirs)))
            viewers.append(Viewer(ours, YU12_BYTES))
        frames = len(watch(viewers, seconds))
        host, gpu = host_mib([process.pid for process in processes]), gpu_mib() - idle
    return frames / seconds / RATE, host / count, gpu / count


def crowd_rows(bench: Bench, url: str) -> None:
    count, seconds, idle = bench.options.streams or (48 if bench.on_gpu else 2), bench.options.seconds, gpu_mib()
    with served(bench, url, count, [f"'{bench.kernel}'"], "YU12") as (daemon, viewers):
        delays = watch(viewers, seconds)
        host, gpu = host_mib(daemon.processes()) / count, (gpu_mib() - idle) / count
    target = 0.5 if bench.on_gpu else None
    bench.row(f"many streams: frames missing of {count}", f"{seconds} s; delay {statistics.median(delays):.1f} ms",
              max(0, 100 - 100 * len(delays) / (count * RATE * seconds)), most=0.1 if target else None, unit="%")

    processes = min(count, 16)
    carried, their_host, their_gpu = ffmpeg_for_each(bench, url, processes)
    bench.row("many streams: one ffmpeg for each", f"what {processes} processes deliver", carried, unit=" streams")
    bench.row("many streams: host memory of each", f"{host:.0f} MiB, ffmpeg {their_host:.0f}", host / their_host,
              most=target)
    if their_gpu > 0:
        bench.row("many streams: GPU memory of each", f"{gpu:.0f} MiB, ffmpeg {their_gpu:.0f}", gpu / their_gpu,
                  most=target)


def run(bench: Bench) -> None:
    with Cameras(bench) as cameras:
        delay_rows(bench, cameras.url)
        if bench.wants("many streams"):
            crowd_rows(bench, cameras.url)
