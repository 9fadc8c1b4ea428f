"""Frames in shared memory."""

import mmap
import os
import re
import subprocess
import sys
from pathlib import Path

from borrowing import Borrower
from case import Case, stream
from masking import HOLDS_BACK, LEFT, RIGHT, MaskCase, door, hidden
from serving import REPOSITORY, Daemon, running, wait_for

SHARED = '{ listen = "shared.sock", format = "shared", pixels = "RGB3" }'
RGB_BYTES = 160 * 120 * 3


def buffers_of(daemon: Daemon) -> int:
    return Path(f"/proc/{daemon.process.pid}/maps").read_text().count("memfd:pixelmill-frame")


class SharedFrames(Case):
    def borrower(self) -> Borrower:
        return self.enterContext(Borrower(self.folder / "shared.sock"))

    def test_readers_get_the_frames_of_a_plain_socket_from_the_same_memory_and_cannot_change_it(self) -> None:
        self.serve(stream("door", outputs=SHARED + ', { listen = "door.sock", pixels = "RGB3" }'))
        plain = self.reader("door")
        plain.live()
        first, second = self.borrower(), self.borrower()
        loan, other = first.borrow_live(), second.borrow_live()
        while loan.header != other.header:
            if loan.frame().sequence < other.frame().sequence:
                first.give_back(loan)
                loan = first.borrow_live()
            else:
                second.give_back(other)
                other = second.borrow_live()
        self.assertEqual(loan.number, other.number)
        frame = loan.frame()
        self.assertEqual(plain.until(lambda sent: sent.time_ns >= frame.time_ns)[-1], frame)
        self.assertEqual(round(loan.results()["time"] * 1e9), frame.time_ns)

        descriptor = first.descriptors[0]
        self.assertRaises(PermissionError, mmap.mmap, descriptor, 0)
        self.assertRaises(PermissionError, os.pwrite, descriptor, b"x", 0)
        self.assertRaises(PermissionError, os.ftruncate, descriptor, 1)

    def test_readers_that_keep_their_buffers_or_die_harm_no_one_and_leave_nothing_behind(self) -> None:
        daemon = self.serve(stream("door", outputs=SHARED))
        daemon.wait_state("door", "live")
        with Borrower(self.folder / "shared.sock") as quick:
            for _ in range(3):
                with Borrower(self.folder / "shared.sock") as keeper:
                    kept = [(loan := keeper.borrow_live(), loan.frame()) for _ in range(4)]
                    dropped = daemon.stream("door")["outputs"][0]["dropped"]
                    self.assert_in_order([quick.next() for _ in range(15)])
                    self.assertGreater(daemon.stream("door")["outputs"][0]["dropped"], dropped)
                    for loan, frame in kept:
                        self.assertEqual(loan.frame(), frame)
                    keeper.give_back(kept[0][0])
                    self.assertGreater(keeper.next().sequence, kept[-1][1].sequence + 1)
            self.assertIn(buffers_of(daemon), range(1, 10))
        wait_for(lambda: buffers_of(daemon) == 0, "the buffers to be freed")
        self.assertEqual(daemon.stream("door")["readers"], 0)

    def test_a_number_may_come_back_in_pieces_but_a_wrong_one_ends_the_connection(self) -> None:
        self.serve(stream("door", outputs=SHARED))
        reader = self.borrower()
        number = reader.borrow_live().number
        reader.connection.sendall(number[:1])
        reader.borrow()
        reader.connection.sendall(number[1:])
        self.assert_in_order([reader.next() for _ in range(5)])
        reader.connection.sendall(b"nope")
        with self.assertRaises((EOFError, ConnectionError)):
            for _ in range(100):
                reader.next()

    def test_the_reader_in_the_manual_works_through_a_change_of_size(self) -> None:
        manual = (REPOSITORY / "docs/protocol.md").read_text().partition("## The `shared` format")[2]
        script = self.write("reader.py", re.findall(r"```python\n(.*?)```", manual, re.S)[0])
        daemon = self.serve(stream("door", outputs=SHARED))
        with running([sys.executable, "-u", script, self.folder / "shared.sock"], stdout=subprocess.PIPE) as process:
            assert process.stdout
            for _ in range(6):
                self.assertRegex(process.stdout.readline().decode(), r"^\(120, 160, 3\) .*'time': ")
            daemon.must("PUT", "/api/streams/door/filters", ["scale width=80"])
            self.assertTrue(any(line.startswith(b"(60, 80, 3)") for line in process.stdout))
            self.assertRegex(daemon.ctl("status").stdout, r"door +live +160x120 +80x60 ")
            daemon.must("DELETE", "/api/streams/door")
            process.stdout.read()
            self.assertEqual(process.wait(), 0)

    def test_a_tcp_port_is_refused(self) -> None:
        config = self.write("tcp.toml", stream("door", outputs='{ listen = ":9000", format = "shared" }'))
        self.assertIn("needs a socket file", self.pixelmill("serve", "--check", "--config", config).stderr)


class SharedMasks(MaskCase):
    def test_a_reader_that_watches_returned_buffers_sees_only_the_chain_that_it_was_sent(self) -> None:
        unmasked = stream("yard", "white.mkv", outputs=SHARED.replace("shared.sock", "yard.sock"), more="loop = true")
        daemon = self.serve(door(LEFT, HOLDS_BACK, outputs=SHARED) + unmasked)
        daemon.wait_state("door", "live")
        watcher, yard = (self.enterContext(Borrower(self.folder / name)) for name in ("shared.sock", "yard.sock"))
        watched: dict[mmap.mmap, set[str]] = {}

        def watch_until(masks: set[str]) -> None:
            for _ in range(8):
                while True:
                    loan = watcher.borrow_live()
                    shown = hidden(loan.buffer[:RGB_BYTES], 3)
                    watched.setdefault(loan.buffer, shown)
                    watcher.give_back(loan)
                    self.assertEqual(hidden(yard.next().pixels, 3), set())
                    for buffer, first_shown in watched.items():
                        self.assertEqual(hidden(buffer[:RGB_BYTES], 3), first_shown)
                    if shown == masks:
                        break

        watch_until({LEFT})
        for mask in (RIGHT, LEFT, RIGHT):
            daemon.must("PUT", "/api/streams/door/filters", [mask, HOLDS_BACK])
            with Borrower(self.folder / "shared.sock") as late:
                self.assertEqual(hidden(late.next().pixels, 3), {mask})
            watch_until({mask})
