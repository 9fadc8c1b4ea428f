"""What systemd sees, and kernels that pass their trial and then take the process down."""

import os
import re
import signal
import socket
import subprocess
import time

from case import Case, stream
from serving import PATIENCE, PROGRAM, REPOSITORY, running, wait_for

# The trial sees only the first few frames.
LATE_FAULT = """//! param last uint 20
__kernel void late(__read_only image2d_t source, __write_only image2d_t target, uint index, uint last) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    volatile ulong step = index;
    if (step > last) { FAULT; }
    write_imagef(target, at, read_imagef(source, at));
}
"""


class Service(Case):
    def setUp(self) -> None:
        super().setUp()
        self.manager = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self.manager.bind(str(self.folder / "notify"))
        self.manager.settimeout(PATIENCE)
        self.environment = {"NOTIFY_SOCKET": str(self.folder / "notify"), "WATCHDOG_USEC": "800000"}

    def expect(self, state: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while state not in self.manager.recv(4096).decode().splitlines():
            self.assertLess(time.monotonic(), deadline, state)

    def test_systemd_hears_of_the_start_progress_reloads_and_the_end(self) -> None:
        daemon = self.serve(stream("door"), environment=self.environment)
        for state in ("READY=1", "WATCHDOG=1", "WATCHDOG=1"):
            self.expect(state)
        daemon.process.send_signal(signal.SIGHUP)
        self.expect("RELOADING=1")
        self.expect("READY=1")
        daemon.process.terminate()
        self.expect("STOPPING=1")
        self.assertEqual(daemon.process.wait(), 0)
        self.assertFalse(daemon.control.exists())

    def test_a_hung_kernel_starves_the_watchdog_and_is_disabled_after_the_restart(self) -> None:
        self.write("late.cl", LATE_FAULT.replace("FAULT", "while (step) {}"))
        record = '{ record = "%s.mp4" }'
        bad = stream("bad", filters=["./late.cl last=1000000"], outputs=record)
        daemon = self.serve("device = 'cpu'\n" + bad + stream("good"), environment=self.environment)
        self.expect("READY=1")
        daemon.wait_until("bad", lambda status: status["outputs"][0]["working"])
        daemon.must("PATCH", "/api/streams/bad/filters/0", {"last": 20})
        self.manager.settimeout(2)
        with self.assertRaises(TimeoutError):
            self.expect("nothing that it sends")
        self.assertEqual(daemon.api("GET", "/healthz").status, 503)
        start = time.monotonic()
        self.assertEqual(daemon.stop(), 0)
        self.assertLess(time.monotonic() - start, 3)
        self.assertIn(b"mfra", next(self.folder.glob("*.mp4")).read_bytes())  # The recording's trailer.

        daemon.environment.pop("NOTIFY_SOCKET")
        daemon.start()
        self.assertIn("crashed or hung", daemon.wait_state("bad", "disabled")["error"])
        self.reader("good").live()

    def test_a_crashing_kernel_is_disabled_and_an_innocent_one_runs_on(self) -> None:
        self.write("late.cl", LATE_FAULT.replace("FAULT", "*(volatile __global int*)step = 1"))
        self.write("fine.cl", LATE_FAULT.replace("FAULT", "step = 0"))
        daemon = self.serve("device = 'cpu'\n" + stream("bad", filters=["./late.cl"]) +
                            stream("able", filters=["./fine.cl"]))
        self.assertEqual(daemon.process.wait(PATIENCE), -signal.SIGSEGV)
        daemon.start()
        daemon.wait_state("bad", "disabled")
        self.assertTrue(self.reader("bad").next().placeholder)
        self.reader("able").live()
        self.write("late.cl", LATE_FAULT.replace("FAULT", "step = 0"))
        daemon.wait_state("bad", "live")
        self.reader("bad").live()

    def test_lines_for_the_journal_have_priorities(self) -> None:
        config = self.write("c.toml", 'control = "control.sock"\nstate_dir = "state"\n' + stream("door", "absent.mp4"))
        with open(self.folder / "journal", "wb") as journal:
            status = os.fstat(journal.fileno())
            self.enterContext(running([PROGRAM, "serve", "--config", config], stderr=journal,
                                      env={**os.environ, "JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"}))
        for line in ("^<6>ready", "^<4>door: cannot read"):
            wait_for(lambda: re.search(line, (self.folder / "journal").read_text(), re.M), line)

    def test_the_unit_is_locked_down(self) -> None:
        rating = subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=25",
                                 REPOSITORY / "systemd/pixelmill.service"], capture_output=True, text=True)
        self.assertEqual(rating.returncode, 0, rating.stdout + rating.stderr)
