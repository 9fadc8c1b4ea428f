"""Runs the daemon through many faults on the CPU. It must leak nothing, show nothing that a mask hides, and lose no
frame of a healthy stream."""

import argparse
import collections
import concurrent.futures
import contextlib
import functools
import itertools
import os
import random
import re
import signal
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Callable, Sequence

from cameras import MediaServer
from case import PATTERN, paint, stream
from faulty import CRASH, HANG, OVERWRITE, faulty_table
from masking import LEFT, hidden
from serving import Daemon, Reader, connect, wait_for

Fault = Callable[[], None]


class Witness(threading.Thread):
    """Reads a stream to its end."""

    def __init__(self, address: Path) -> None:
        super().__init__(daemon=True)
        self.reader, self.frames, self.lost, self.unmasked = Reader(address), 0, 0, 0
        self.start()

    def run(self) -> None:
        with self.reader, contextlib.suppress(EOFError):
            last = self.reader.live()
            while frame := self.reader.next():
                self.frames += 1
                # By the times, which also show frames that were dropped before they were numbered.
                self.lost += round((frame.time_ns - last.time_ns) / 50e6) - 1 + frame.placeholder
                self.unmasked += not frame.placeholder and LEFT not in hidden(frame.pixels, 4)
                last = frame


class Soak:
    def __init__(self, folder: Path, stack: contextlib.ExitStack) -> None:
        self.folder, self.turn = folder, False
        self.server = stack.enter_context(MediaServer(folder)).start()
        self.camera = self.server.camera()
        self.lingering = stack.enter_context(contextlib.ExitStack())
        for name in ("paint", "one", "other"):
            (folder / f"{name}.cl").write_text(paint())
        self.daemon = stack.enter_context(Daemon(folder, self.config()))
        # The faults of one list follow each other, and the lists run side by side. Quick faults are more frequent.
        self.faults: list[list[Fault]] = [
            [self.kill_camera, self.kill_camera, self.kill_server, self.freeze_server, *[self.kill_worker] * 4],
            [self.crash, self.crash, self.overwrite, self.overwrite, self.hang, self.save_kernel],
            [self.reload] * 2 + [self.reload_wrongly, self.add_and_remove, self.stall_readers, self.visit,
                                 self.look, self.move_mask] * 4]

    def config(self) -> str:
        """Each turn moves the door to another worker. Where its mask is missing, its picture is red."""
        outputs = (f'{{ listen = "door.sock" }}, {{ listen = "video.sock", format = "mpegts" }},'
                   f'{{ push = "{self.server.url("pushed")}" }},'
                   '{ record = "rec/%H%M%S.mp4", segment_seconds = 2, keep_megabytes = 1 }')
        filters = ["./one.cl level=1" if self.turn else "./other.cl level=1", LEFT]
        return ("device = 'cpu'\n" + stream("healthy", filters=["adjust saturation=1.3"]) +
                stream("door", self.server.url(), filters, outputs, "timeout_seconds = 1") +
                stream("child", "stream:door") +
                stream("view", "stream:door", ["./paint.cl"], more=f"fps = {5 + self.turn}"))

    def run_faulty_kernel(self, fault: int) -> None:
        self.daemon.must("PUT", "/api/streams/bad", faulty_table(self.folder, "bad", fault))
        with Reader(self.folder / "bad.sock") as reader:
            reader.live()
            reader.until(lambda frame: frame.placeholder)
        self.daemon.must("DELETE", "/api/streams/bad")

    def crash(self) -> None:
        self.run_faulty_kernel(CRASH)

    def hang(self) -> None:
        self.run_faulty_kernel(HANG)

    def overwrite(self) -> None:
        self.run_faulty_kernel(OVERWRITE)

    def kill_worker(self) -> None:
        worker = self.daemon.wait_until("door", lambda status: status["worker"])["worker"]
        os.kill(worker, signal.SIGKILL)
        self.daemon.wait_until("door", lambda status: status["worker"] != worker)
        self.recover()

    def move_mask(self) -> None:
        self.daemon.must("PATCH", "/api/streams/door/filters/1", {"polygon": "0,0,0.6,0,0.6,1,0,1"})
        self.daemon.must("POST", "/api/streams/door/revert")

    def kill_camera(self) -> None:
        self.camera.kill()
        self.daemon.wait_state("door", "down")
        self.camera = self.server.camera()
        self.recover()

    def kill_server(self) -> None:
        self.server.kill()
        self.daemon.wait_state("door", "down")
        self.camera = self.server.start().camera()
        self.recover()

    def freeze_server(self) -> None:
        self.server.process.send_signal(signal.SIGSTOP)
        self.daemon.wait_state("door", "down")
        self.server.process.send_signal(signal.SIGCONT)
        self.recover()

    def reload(self) -> None:
        self.turn = not self.turn
        self.daemon.configure(self.config())
        self.daemon.must("POST", "/api/reload")

    def reload_wrongly(self) -> None:
        self.daemon.configure(self.config() + "[broken")
        refusals = self.daemon.log().count("cannot reload")
        self.daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: self.daemon.log().count("cannot reload") > refusals)

    def save_kernel(self) -> None:
        """Each text is new, so it is tried and built."""
        kernel = self.folder / "paint.cl"
        green = int(kernel.read_text().startswith(paint()))
        with Reader(self.folder / "view.sock") as reader:
            kernel.write_text(f"{paint(green)}// {time.time()}\n")
            reader.until(lambda frame: frame.rgb()[1] == 255 * green)

    def add_and_remove(self) -> None:
        self.daemon.must("PUT", "/api/streams/guest", {"input": PATTERN, "outputs": [{"listen": "guest.sock"}]})
        with Reader(self.folder / "guest.sock") as reader:
            reader.live()
            self.daemon.must("DELETE", "/api/streams/guest")

    def stall_readers(self) -> None:
        """They stay, and read nothing, until the next ones come."""
        self.lingering.close()
        for name in ("healthy", "door", "video"):
            self.lingering.enter_context(connect(self.folder / f"{name}.sock"))

    def visit(self) -> None:
        for name in ("healthy", "door", "video", "view") * 5:
            with connect(self.folder / f"{name}.sock") as reader:
                reader.recv(100)

    def look(self) -> None:
        for name in ("healthy", "door"):
            self.daemon.must("GET", f"/api/streams/{name}/snapshot.jpg?width=80")
        self.daemon.must("GET", "/metrics")

    def recover(self) -> None:
        for name in ("door", "child", "view"):
            self.daemon.wait_state(name, "live")

    def usage_at_rest(self) -> dict[str, int]:
        self.lingering.close()
        self.daemon.wait_until("door", lambda status: all(output["working"] for output in status["outputs"]))
        time.sleep(7)  # Previews linger for five seconds, and workers for three.
        samples = []
        for _ in range(9):
            each = [self.daemon.usage(process) for process in self.daemon.processes()]
            samples.append({key: sum(usage[key] for usage in each) for key in each[0]})
            time.sleep(0.3)
        return {key: statistics.median_low(sample[key] for sample in samples) for key in samples[0]}

    def open_files(self) -> collections.Counter[str]:
        """What the descriptors of all processes are for, without the numbers in their names."""
        kinds = collections.Counter[str]()
        for process in self.daemon.processes():
            for descriptor in Path(f"/proc/{process}/fd").iterdir():
                with contextlib.suppress(OSError):  # It has just been closed.
                    kinds[re.sub(r"\d+", "", str(descriptor.readlink()))] += 1
        return kinds


def run_faults(faults: Sequence[Fault], seconds: float, report: Callable[[Fault], None]) -> None:
    start = time.monotonic()
    for number, fault in enumerate(faults, 1):
        fault()
        report(fault)
        time.sleep(max(0, start + number * seconds / len(faults) - time.monotonic()))


def side_by_side(lists: Sequence[Sequence[Fault]], seconds: float, report: Callable[[Fault], None]) -> None:
    with concurrent.futures.ThreadPoolExecutor(len(lists)) as pool:
        list(pool.map(functools.partial(run_faults, seconds=seconds, report=report), lists))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1, help="for the order of the faults")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        soak = Soak(Path(folder), stack)
        soak.recover()
        side_by_side(soak.faults, 0, lambda fault: None)  # The warm-up.
        healthy, door, child = (Witness(soak.folder / f"{name}.sock") for name in ("healthy", "door", "child"))
        before, files_before = soak.usage_at_rest(), soak.open_files()

        rounds = -(-options.faults // sum(map(len, soak.faults)))
        lists = [random.Random(options.seed).sample(faults * rounds, len(faults) * rounds) for faults in soak.faults]
        numbers = itertools.count(1)
        start = time.monotonic()
        side_by_side(lists, 60 * options.minutes, lambda fault: print(
            f"{next(numbers):4} {fault.__name__:15} {soak.daemon.usage()} lost {healthy.lost}", flush=True))
        minutes = (time.monotonic() - start) / 60
        after = soak.usage_at_rest()
        print("Descriptors that are new:", dict(soak.open_files() - files_before))

        checks = {f"{key} went from {before[key]} to {after[key]}{unit}": after[key] <= most * before[key]
                  for key, unit, most in (("memory", " KiB", 1.05), ("threads", "", 1), ("descriptors", "", 1))}
        unbroken = healthy.is_alive() and healthy.lost == 0
        checks[f"the healthy stream lost {healthy.lost} of {healthy.frames} frames"] = unbroken
        for name, masked in (("the masked stream", door), ("its child", child)):
            checks[f"{name} showed {masked.unmasked} of {masked.frames} frames without the mask"] = (
                masked.is_alive() and masked.unmasked == 0)
    print(f"\nAfter {sum(map(len, lists))} faults in {minutes:.1f} minutes:")
    for finding, good in checks.items():
        print(f"  {finding}{'' if good else ': FAILED'}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
