"""Runs the daemon through many faults, and checks that it leaks nothing and that a healthy stream loses no frame."""

import argparse
import contextlib
import itertools
import random
import signal
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

from cameras import MediaServer
from case import PATTERN, paint, stream
from serving import Daemon, Reader, connect, wait_for


class Witness(threading.Thread):
    """Reads the healthy stream to its end."""

    def __init__(self, address: Path) -> None:
        super().__init__(daemon=True)
        self.reader, self.frames, self.lost = Reader(address), 0, 0

    def run(self) -> None:
        with self.reader, contextlib.suppress(EOFError):
            last = self.reader.live()
            while frame := self.reader.next():
                self.frames += 1
                # By the times, which also show frames that were dropped before they were numbered.
                self.lost += round((frame.time_ns - last.time_ns) / 50e6) - 1 + frame.placeholder
                last = frame


class Soak:
    def __init__(self, folder: Path, stack: contextlib.ExitStack) -> None:
        self.folder, self.turn = folder, False
        self.server = stack.enter_context(MediaServer(folder)).start()
        self.camera = self.server.camera()
        self.lingering = stack.enter_context(contextlib.ExitStack())
        (folder / "paint.cl").write_text(paint())
        self.daemon = stack.enter_context(Daemon(folder, self.config()))
        self.faults = [self.kill_camera, self.kill_server, self.freeze_server, self.reload, self.reload_wrongly,
                       self.save_kernel, self.add_and_remove, self.stall_readers, self.visit, self.look]

    def config(self) -> str:
        outputs = (f'{{ listen = "door.sock" }}, {{ listen = "video.sock", format = "mpegts" }},'
                   f'{{ push = "{self.server.url("pushed")}" }},'
                   '{ record = "rec/%H%M%S.mp4", segment_seconds = 2, keep_megabytes = 1 }')
        filters = ["invert" if self.turn else "sharpen"]
        return (stream("healthy", filters=["adjust saturation=1.3"]) +
                stream("door", self.server.url(), filters, outputs, "timeout_seconds = 1") +
                stream("view", "stream:door", ["./paint.cl"], more=f"fps = {5 + self.turn}"))

    def kill_camera(self) -> None:
        self.camera.kill()
        self.daemon.wait_state("door", "down")
        self.camera = self.server.camera()

    def kill_server(self) -> None:
        self.server.kill()
        self.daemon.wait_state("door", "down")
        self.camera = self.server.start().camera()

    def freeze_server(self) -> None:
        self.server.process.send_signal(signal.SIGSTOP)
        self.daemon.wait_state("door", "down")
        self.server.process.send_signal(signal.SIGCONT)

    def reload(self) -> None:
        self.turn = not self.turn
        self.daemon.configure(self.config())
        self.daemon.must("POST", "/api/reload")

    def reload_wrongly(self) -> None:
        self.daemon.configure(self.config() + "[broken")
        self.daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: bool(self.daemon.must("GET", "/api/status").json()["config_error"]))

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
        for name in ("door", "view"):
            self.daemon.wait_state(name, "live")

    def usage_at_rest(self) -> dict[str, int]:
        self.lingering.close()
        self.daemon.wait_until("door", lambda status: all(output["working"] for output in status["outputs"]))
        time.sleep(7)  # Previews linger for five seconds.
        samples = []
        for _ in range(9):
            samples.append(self.daemon.usage())
            time.sleep(0.3)
        return {key: statistics.median_low(sample[key] for sample in samples) for key in samples[0]}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="for the order of the faults")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        soak = Soak(Path(folder), stack)
        soak.recover()
        for fault in soak.faults * 2:  # The warm-up.
            fault()
            soak.recover()
        witness = Witness(soak.folder / "healthy.sock")
        witness.start()
        before = soak.usage_at_rest()

        faults = list(itertools.islice(itertools.cycle(soak.faults), options.faults))
        random.Random(options.seed).shuffle(faults)
        start = time.monotonic()
        for number, fault in enumerate(faults, 1):
            fault()
            soak.recover()
            time.sleep(max(0, start + number * 60 * options.minutes / len(faults) - time.monotonic()))
            print(f"{number:4} {fault.__name__:15} {soak.daemon.usage()} lost {witness.lost}", flush=True)
        minutes = (time.monotonic() - start) / 60
        after = soak.usage_at_rest()

        checks = {f"{key} went from {before[key]} to {after[key]}{unit}": after[key] <= most * before[key]
                  for key, unit, most in (("memory", " KiB", 1.05), ("threads", "", 1), ("descriptors", "", 1))}
        unbroken = witness.is_alive() and witness.lost == 0
        checks[f"the healthy stream lost {witness.lost} of {witness.frames} frames"] = unbroken
    print(f"\nAfter {len(faults)} faults in {minutes:.1f} minutes:")
    for finding, good in checks.items():
        print(f"  {finding}{'' if good else ': FAILED'}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
