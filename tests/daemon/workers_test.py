"""Workers: which streams share one, and what their failures and changes do to the others."""

import concurrent.futures
import contextlib
import os
import re
import signal
import subprocess
import threading
import time
from pathlib import Path

from cameras import FFMPEG, H264
from case import PATTERN, Case, decode, paint, stream
from faulty import CRASH, HANG, HARMLESS, OVERWRITE, faulty_stream
from kernels_test import STEPS
from serving import Daemon, Frame, Reader, wait_for

CPU = "device = 'cpu'\n"  # A GPU is shared with other programs, and must not be hung.
SLOW_PATTERN = "test:size=160x120,rate=2"  # So that a busy machine drops no frames.


class Recorder(threading.Thread):
    """Keeps all frames of a stream from its first picture on, until the daemon ends."""

    def __init__(self, reader: Reader) -> None:
        super().__init__(daemon=True)
        self.reader, self.frames = reader, [reader.live()]
        self.start()

    def run(self) -> None:
        with contextlib.suppress(EOFError, ValueError):  # The latter once the test has closed the reader.
            while True:
                self.frames.append(self.reader.next())


def is_running(process: int) -> bool:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


class WorkerCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("paint.cl", paint())

    def worker_of(self, daemon: Daemon, name: str) -> int:
        return int(daemon.wait_until(name, lambda status: status["state"] == "live" and status["worker"])["worker"])

    def end_worker(self, daemon: Daemon, name: str, number: signal.Signals) -> None:
        worker = self.worker_of(daemon, name)
        with contextlib.suppress(ProcessLookupError):
            while is_running(worker):  # The driver's compiler catches the first of some signals.
                os.kill(worker, number)
                time.sleep(0.05)
        daemon.wait_until(name, lambda status: status["worker"] != worker)

    def assert_unbroken(self, frames: list[Frame], step_ns: float) -> None:
        self.assertFalse(any(frame.placeholder for frame in frames))
        steps = {round((later.time_ns - earlier.time_ns) / step_ns) for earlier, later in zip(frames, frames[1:])}
        self.assertEqual(steps, {1})


class Faults(WorkerCase):
    def test_kernels_that_crash_hang_or_overwrite_memory_harm_no_other_stream(self) -> None:
        faults = {"crash": (CRASH, "crashed"), "hang": (HANG, "hung"), "overwrite": (OVERWRITE, "crashed|hung")}
        self.clip("still.mkv", 200, "-vf", "trim=end_frame=1,loop=-1:1,setpts=N/2/TB", "-r", "2", "-c:v", "ffv1")
        config = CPU + stream("plain", "still.mkv", ["invert"]) + stream("painted", SLOW_PATTERN, ["./paint.cl"])
        for name in faults:
            outputs = f'{{ listen = "{name}.sock" }}, {{ record = "{name}/%s.mkv" }}'
            config += faulty_stream(self.folder, name, HARMLESS, f"{name}.cl", outputs)
        daemon = self.serve(config)
        recorders = {name: Recorder(self.reader(name)) for name in ["plain", "painted", *faults]}
        workers = {name: self.worker_of(daemon, name) for name in recorders}
        self.assertEqual(len(set(workers.values())), 5)
        for name, (fault, _) in faults.items():
            daemon.must("PATCH", f"/api/streams/{name}/filters/0", {"fault": fault})

        for name, (_, cause) in faults.items():
            status = daemon.wait_state(name, "disabled")
            self.assertRegex(status["last_failure"]["cause"], f"{name}.cl ({cause})")
            self.assertIn(status["last_failure"]["cause"], status["error"])
            self.assertEqual(len(re.findall(f"no signal from {name}$", daemon.log(), re.M)), 2, daemon.log())
            wait_for(lambda: recorders[name].frames[-1].placeholder)
        self.assertEqual(daemon.api("GET", "/healthz").status, 200)
        for name in ("plain", "painted"):
            self.assertEqual((self.worker_of(daemon, name), daemon.stream(name)["last_failure"]), (workers[name], None))
        self.assertEqual(daemon.stop(), 0)

        for name, recorder in recorders.items():
            recorder.join()
            self.assert_in_order(recorder.frames)
            self.assertEqual(len({frame.pixels for frame in recorder.frames if not frame.placeholder}), 1, name)
            if name in faults:
                self.assertTrue(all(decode(file) for file in (self.folder / name).iterdir()))
            else:
                self.assert_unbroken(recorder.frames, 0.5e9)

        daemon.start()
        self.assertIn("hang.cl hung", daemon.wait_state("hang", "disabled")["error"])
        daemon.must("PATCH", "/api/streams/hang/filters/0", {"fault": HARMLESS})
        self.reader("hang").live()

    def test_streams_with_one_kernel_are_split_until_the_one_at_fault_is_alone(self) -> None:
        faults = {"a": HARMLESS, "b": CRASH, "c": HARMLESS}
        daemon = self.serve(CPU + "".join(faulty_stream(self.folder, name, fault) for name, fault in faults.items()))
        daemon.wait_state("b", "disabled")
        self.assertEqual(re.findall("no signal from (.*)", daemon.log()), ["a, b, c", "a, b, c", "b, c", "b"])
        wait_for(lambda: self.worker_of(daemon, "a") == self.worker_of(daemon, "c"), "the others to share a worker")
        self.assertIn("faulty.cl crashed", daemon.stream("a")["last_failure"]["cause"])

    def test_a_decoder_starts_again_from_the_last_keyframe(self) -> None:
        self.clip("door.mp4", 2400, *H264, "-g", "2400")
        daemon = self.serve(stream("door", "door.mp4"))
        reader = self.reader("door")
        frames = [reader.live()]
        for number, cause in [(signal.SIGKILL, "killed"), (signal.SIGKILL, "killed"), (signal.SIGSEGV, "crashed")]:
            self.end_worker(daemon, "door", number)
            frames += reader.until(lambda frame: frame.placeholder)
            frames += reader.until(lambda frame: not frame.placeholder)
            self.assertTrue(frames[-1].after_break)
            self.assertIn(cause, daemon.stream("door")["last_failure"]["cause"])
        self.assert_in_order(frames)
        self.assertEqual(daemon.stream("door")["reconnects"], 0)

        os.kill(self.worker_of(daemon, "door"), signal.SIGSTOP)
        self.assertIn("built-in filters hung", daemon.wait_state("door", "disabled")["error"])
        daemon.must("POST", "/api/streams/door/restart")
        daemon.wait_state("door", "live")

    def test_a_worker_that_outgrows_its_memory_is_ended(self) -> None:
        daemon = self.serve(stream("door"))
        self.worker_of(daemon, "door")
        self.assertEqual(daemon.reload("worker_megabytes = 1\n" + stream("door")).status, 200)
        status = daemon.wait_until("door", lambda status: status["last_failure"])
        self.assertIn("memory limit of 1 MB", status["last_failure"]["cause"])

    def test_workers_are_confined_and_end_with_a_daemon_that_is_killed(self) -> None:
        daemon = self.serve(stream("door"))
        worker = self.worker_of(daemon, "door")
        self.assertRegex(Path(f"/proc/{worker}/status").read_text(), r"NoNewPrivs:\s1\nSeccomp:\s2")
        os.kill(worker, signal.SIGSTOP)  # So that it cannot notice by itself.
        daemon.kill()
        wait_for(lambda: not is_running(worker), "the worker to end")


class Packets(WorkerCase):
    def test_files_with_reordered_or_hidden_pictures_loop_without_a_gap(self) -> None:
        reordered = ["-r", "5", "-c:v", "libx264", "-x264-params", "bframes=2:b-adapt=0"]
        for name in ("a.mp4", "a.mkv", "a.ts"):
            self.clip(name, 7, *reordered)
        subprocess.run([*FFMPEG, "-ss", "0.6", "-i", "a.mp4", "-c", "copy", "cut.mp4"], cwd=self.folder, check=True)
        lengths = {"a.mp4": 7, "a.mkv": 7, "a.ts": 7, "cut.mp4": 4}
        self.serve("".join(stream(f"s{i}", name, more="loop = true") for i, name in enumerate(lengths)))
        recorders = [Recorder(self.reader(f"s{i}")) for i in range(len(lengths))]
        for recorder, (name, length) in zip(recorders, lengths.items()):
            with self.subTest(name):
                wait_for(lambda: len(recorder.frames) >= 18)
                frames = recorder.frames[3:18]  # The first may have waited for a build.
                self.assert_unbroken(frames, 0.2e9)
                pictures = [frame.pixels for frame in frames]
                self.assertEqual((len(set(pictures)), pictures[length:]), (length, pictures[:-length]))


class Changes(WorkerCase):
    def test_a_stream_moves_between_workers_with_its_camera_readers_and_child(self) -> None:
        self.clip("door.mp4", 400, "-r", "4", *H264, "-g", "400")
        daemon = self.serve(stream("door", "door.mp4") + stream("view", "stream:door") + stream("other", SLOW_PATTERN))
        door, view = Recorder(self.reader("door")), Recorder(self.reader("view"))
        built_in = self.worker_of(daemon, "other")
        for filters in (["./paint.cl"], []):
            daemon.must("PUT", "/api/streams/door/filters", filters)
            worker = self.worker_of(daemon, "door")
            self.assertEqual(worker == built_in, not filters)
            daemon.wait_until("view", lambda status: status["worker"] == worker)
            count = len(view.frames)
            wait_for(lambda: len(view.frames) > count + 2)
            self.assertEqual(door.frames[-1].rgb(80, 60) == (51, 0, 0), bool(filters))
        self.assertEqual((daemon.stream("door")["reconnects"], self.worker_of(daemon, "other")), (0, built_in))
        wait_for(lambda: len(daemon.processes()) == 2, "the kernel's worker to end")
        self.assert_unbroken(list(door.frames), 0.25e9)
        self.assertFalse(any(frame.placeholder for frame in view.frames))

    def test_a_stream_and_those_that_read_it_give_a_frame_the_same_time(self) -> None:
        daemon = self.serve(stream("door"))
        door = Recorder(self.reader("door"))
        for name, filters in [("near", []), ("far", ["./paint.cl"])]:
            daemon.must("PUT", f"/api/streams/{name}",
                        {"input": "stream:door", "filters": filters, "outputs": [{"listen": f"{name}.sock"}]})
            reader = self.reader(name)
            frames = [reader.live(), *reader.take(3)]
            wait_for(lambda: door.frames[-1].time_ns >= frames[-1].time_ns)
            self.assertLessEqual({frame.time_ns for frame in frames}, {frame.time_ns for frame in list(door.frames)})
            self.assertEqual(self.worker_of(daemon, name) == self.worker_of(daemon, "door"), not filters)

    def test_a_child_gets_its_frames_on_the_device(self) -> None:
        daemon = self.serve("storage = 'image'\n" + stream("door", filters=["invert"]) +
                            stream("view", "stream:door", ["copy"]))
        door, view = Recorder(self.reader("door")), self.reader("view")
        view.live()

        def uploading() -> dict[str, float]:
            found = re.findall(r'stream="(\w+)",stage="upload"} (.*)', daemon.must("GET", "/metrics").body.decode())
            return {name: float(seconds) for name, seconds in found}

        before = uploading()  # "No signal" may have been uploaded while the programs were built.
        frame = [view.fresh(), *view.take(8)][-1]
        self.assertEqual({name for name, seconds in uploading().items() if seconds > before[name]}, {"door"})
        same = wait_for(lambda: [other for other in list(door.frames) if other.time_ns == frame.time_ns])[0]
        self.assert_colour(frame.rgb(10, 100), same.rgb(10, 100))

    def test_a_trial_delays_no_change_to_another_stream(self) -> None:
        self.write("steps.cl", STEPS)
        daemon = self.serve(CPU + stream("slow", SLOW_PATTERN, ["./steps.cl"]) + stream("door", PATTERN, ["adjust"]))
        for name in ("slow", "door"):
            self.reader(name).live()

        def trials() -> list[int]:
            return [child for child in daemon.processes() if b"trial" in Path(f"/proc/{child}/cmdline").read_bytes()]

        with concurrent.futures.ThreadPoolExecutor() as pool:
            hanging = pool.submit(daemon.api, "PATCH", "/api/streams/slow/filters/0", {"step": 0})
            trial, = wait_for(trials, "the trial")
            os.kill(trial, signal.SIGSTOP)
            daemon.must("PATCH", "/api/streams/door/filters/0", {"contrast": 1.2})
            daemon.must("PUT", "/api/streams/new", {"input": SLOW_PATTERN})
            self.assertFalse(hanging.done())
            os.kill(trial, signal.SIGKILL)
            self.assertEqual(hanging.result().status, 400)

    def test_a_file_that_is_put_beside_the_config_later_can_be_used(self) -> None:
        daemon = self.serve(stream("door"))
        reader = self.reader("door")
        reader.live()
        self.write("red.cube", "LUT_1D_SIZE 2\n1 0 0\n1 0 0\n")
        daemon.must("PUT", "/api/streams/door/filters", ["lut file=red.cube"])
        self.assert_colour(reader.fresh().rgb(), (255, 0, 0))
