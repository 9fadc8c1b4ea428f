"""What systemd sees."""

import os
import re
import signal
import socket
import subprocess
import time

from case import Case, stream
from serving import PATIENCE, PROGRAM, REPOSITORY, running, wait_for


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
