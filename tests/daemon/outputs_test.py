"""Sockets, pushes and recordings."""

import math
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

from cameras import MediaServer, pattern, supported
from case import Case, decode, paint, probe, stream
from serving import HEADER, PROGRAM, REPOSITORY, Reader, connect, free_port, read_frame, running, wait_for

RED = ["./paint.cl level=0.8"]
RGB_BYTES = 160 * 120 * 3


class Outputs(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("paint.cl", paint())

    def segments(self) -> list[Path]:
        return sorted(self.folder.glob("rec/2*.mp4"))

    def test_frames_come_in_each_pixel_format(self) -> None:
        port = free_port()
        names = ("RGB3", "BGR3", "GREY", "YU12")
        outputs = "".join(f'{{ listen = "{name}.sock", pixels = "{name}" }},' for name in names)
        self.serve(stream("door", filters=RED, outputs=outputs + f'{{ listen = ":{port}" }}'))
        area = 160 * 120
        self.assertEqual(self.enterContext(Reader(port)).live().pixels, bytes([204, 0, 0, 255]) * area)
        self.assertEqual(self.reader("RGB3").live().pixels, bytes([204, 0, 0]) * area)
        self.assertEqual(self.reader("BGR3").live().pixels, bytes([0, 0, 204]) * area)
        self.assertEqual(len(self.reader("GREY").live().pixels), area)
        yuv = self.reader("YU12").live()
        self.assertEqual((yuv.format, yuv.stride, len(yuv.pixels)), (b"YU12", 160, area * 3 // 2))
        self.assert_colour([yuv.pixels[0], yuv.pixels[area], yuv.pixels[-1]], (68, 98, 218), 1)  # BT.601
        self.assertEqual((self.folder / "GREY.sock").stat().st_mode & 0o777, 0o660)

    def test_late_players_start_at_once_in_each_container(self) -> None:
        formats = ("mpegts", "nut", "y4m")
        self.serve(stream("door", filters=RED,
                          outputs=",".join(f'{{ listen = "{name}.sock", format = "{name}" }}' for name in formats)))
        for name in formats:
            with self.subTest(name), connect(self.folder / f"{name}.sock") as early:
                early.recv(1)
                picture = decode(f"unix:{self.folder}/{name}.sock", 3, ["-analyzeduration", "1", "-xerror"])
                self.assertEqual(len(picture), 3 * RGB_BYTES)
                self.assert_colour(picture, (204, 0, 0))

    def test_a_player_of_raw_video_keeps_its_size_when_the_picture_changes_size(self) -> None:
        daemon = self.serve(stream("door", outputs='{ listen = "door.sock", format = "y4m" }'))
        with connect(self.folder / "door.sock") as player, player.makefile("rb") as film:
            self.assertIn(b" W160 H120 ", film.readline())
            daemon.must("PUT", "/api/streams/door/filters", ["scale width=80", "./paint.cl level=0"])
            while film.readline() == b"FRAME\n" and set(film.read(RGB_BYTES // 2)) != {16, 128}:  # Black.
                pass
            self.assertEqual(film.readline(), b"FRAME\n")

    def test_a_stalled_reader_loses_whole_frames_and_delays_no_one(self) -> None:
        daemon = self.serve(stream("door"))
        quick = self.reader("door")
        quick.live()

        def dropped() -> int:
            return int(daemon.stream("door")["outputs"][0]["dropped"])

        def longest_gap_beside_a_stalled_reader() -> float:
            """From before it connects until it has lost frames for half a second. Frames are 0.05 s apart."""
            arrivals = [(quick.fresh(), time.monotonic())]
            before = dropped()
            with Reader(self.folder / "door.sock") as stalled:
                while dropped() < before + 10:
                    arrivals.append((quick.next(), time.monotonic()))
                    self.assertLess(len(arrivals), 400, "the stalled reader loses no frames")
                frames = stalled.take(20)
            self.assert_in_order(frames)
            self.assert_in_order([frame for frame, _ in arrivals])
            gaps = [max(now - then, (later.time_ns - earlier.time_ns) / 1e9)
                    for (earlier, then), (later, now) in zip(arrivals, arrivals[1:])]
            return max(gaps) if frames[-1].sequence - frames[0].sequence > 19 else math.inf

        # A busy machine causes a gap now and then. A reader that delays the others does so in every attempt.
        wait_for(lambda: longest_gap_beside_a_stalled_reader() < 0.2, "an attempt without a gap for the quick reader")

    def test_a_stale_socket_is_replaced_and_a_live_one_refused(self) -> None:
        with socket.socket(socket.AF_UNIX) as other:
            other.bind(str(self.folder / "door.sock"))
            other.listen()
            with self.assertRaisesRegex(RuntimeError, "another process is listening"):
                self.serve(stream("door"))
        self.serve(stream("door"))
        self.assertEqual(self.reader("door").live().width, 160)

    def test_pushes_reach_a_server_and_come_back_after_it(self) -> None:
        server = self.enterContext(MediaServer(self.folder))
        urls = supported({"rtsp": server.url("rtsp"), "rtmp": f"rtmp://127.0.0.1:{server.rtmp}/rtmp",
                          "srt": f"srt://127.0.0.1:{server.srt}?streamid=publish:srt"})
        pushes = ",".join(f'{{ push = "{url}" }}' for url in urls.values())
        daemon = self.serve(stream("door", filters=RED, outputs=pushes))
        self.assertEqual(daemon.wait_until("door", lambda status: "refused" in status["error"])["state"], "live")
        server.start()
        daemon.wait_until("door", lambda status: all(output["working"] for output in status["outputs"]))
        for name in urls:
            wait_for(lambda: f"is publishing to path '{name}'" in server.log.read_text())
            picture = decode(server.url(name), before=["-rtsp_transport", "tcp", "-analyzeduration", "1"])
            self.assert_colour(picture, (204, 0, 0))
        server.kill()
        daemon.wait_until("door", lambda status: not status["outputs"][0]["working"])
        server.start()
        daemon.wait_until("door", lambda status: status["outputs"][0]["working"])

    def test_recordings_hold_the_sound_and_play_after_a_kill(self) -> None:
        server = self.enterContext(MediaServer(self.folder)).start()
        server.camera(pattern(sound="pcm_mulaw"))
        wait_for(lambda: "is publishing" in server.log.read_text())
        record = '{ record = "rec/%Y%m%d-%H%M%S.mp4", segment_seconds = 1 }'
        daemon = self.serve(stream("door", server.url(), RED, record))
        wait_for(lambda: len(self.segments()) >= 3 and b"mdat" in self.segments()[-1].read_bytes())
        daemon.kill()
        for segment in self.segments()[1:3]:
            video, sound = probe(segment)["streams"]
            self.assertEqual((video["codec_name"], video["has_b_frames"], sound["codec_name"]), ("h264", 0, "aac"))
            self.assert_colour(decode(segment), (204, 0, 0))
        video, sound = probe(self.segments()[1])["streams"]  # The encoder has given up what it held back.
        self.assertGreater(float(sound["duration"]), float(video["duration"]) - 0.15)

    def test_a_recording_waits_for_its_disk_and_deletes_only_its_own_files(self) -> None:
        self.write("rec", "in the way")
        record = '{ record = "rec/%Y%m%d-%H%M%S.mp4", segment_seconds = 1, keep_megabytes = 0.01 }'
        daemon = self.serve(stream("door", outputs=record + ', { listen = "door.sock" }'))
        daemon.wait_until("door", lambda status: "cannot create" in status["error"])
        self.reader("door").live()
        (self.folder / "rec").unlink()
        first = wait_for(self.segments)[0]
        foreign = self.write("rec/19990101-000000.mp4", "older, and not ours")
        wait_for(lambda: not first.exists())
        wait_for(lambda: b"mdat" in self.segments()[-1].read_bytes())
        self.assertEqual(daemon.stop(), 0)
        self.assertTrue(foreign.exists())
        self.assertIn(b"mfra", self.segments()[-1].read_bytes())  # The trailer.

    def test_the_reader_in_the_manual_works(self) -> None:
        manual = (REPOSITORY / "docs/protocol.md").read_text()
        script = self.write("reader.py", re.findall(r"```python\n(.*?)```", manual, re.S)[0])
        shapes = {"RGBA": "(120, 160, 4)", "BGR3": "(120, 160, 3)", "GREY": "(120, 160)", "YU12": "(28800,)"}
        self.serve(stream("door", outputs=",".join(f'{{ listen = "{name}", pixels = "{name}" }}' for name in shapes)))
        for name, shape in shapes.items():
            with running([sys.executable, "-u", script, self.folder / name], stdout=subprocess.PIPE) as process:
                assert process.stdout
                for _ in range(2):
                    self.assertIn(shape, process.stdout.readline().decode())


class Run(Case):
    def test_listen_serves_every_frame_to_a_slow_reader_and_ends(self) -> None:
        address = self.folder / "film.sock"
        process = self.enterContext(running([PROGRAM, "-q", "run", self.clip("clip.mp4", 40), "--listen", address]))
        wait_for(address.exists)
        reader = self.reader("film")
        frames = reader.take(1)
        time.sleep(0.7)
        frames += reader.take(39)
        self.assertEqual([(frame.sequence, frame.time_ns) for frame in frames],
                         [(i, i * 50_000_000) for i in range(40)])
        self.assertRaises(EOFError, reader.next)
        self.assertEqual(process.wait(), 0)

    def test_hls_fails_if_its_playlist_and_segments_cannot_be_written(self) -> None:
        clip = self.clip("clip.mp4")
        with socket.socket() as refusing:
            refusing.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{refusing.getsockname()[1]}/s3cret/x.m3u8"
            for output, cause in ((url, "Connection refused"), ("absent/x.m3u8", "No such file")):
                result = self.pixelmill("run", clip, "-o", output)
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, f"cannot write .*{cause}")
                self.assertNotIn("s3cret", result.stderr)
        self.assertEqual(self.pixelmill("run", clip, "-o", self.folder / "x.m3u8").returncode, 0)

    def test_a_program_writes_one_frame_and_reads_one(self) -> None:
        command = [str(PROGRAM), *"-q run - -o - --input-format frames --format frames -f invert".split()]
        process = self.enterContext(running(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert process.stdin and process.stdout
        for level in range(3):  # Its rows are padded, and it gives no times.
            process.stdin.write(HEADER.pack(b"PXMF", 1, 64, b"BGR3", 3, 2, 12, 24, 0, 0, 0, 0, 0, 0))
            process.stdin.write(bytes([level] * 24))
            process.stdin.flush()
            frame = read_frame(process.stdout.read)
            self.assertEqual((frame.format, frame.sequence, frame.pixels), (b"BGR3", level, bytes([255 - level] * 18)))
        process.stdin.close()
        self.assertEqual(process.wait(), 0)

    def test_frames_become_a_film_and_broken_ones_are_named(self) -> None:
        self.clip("clip.mp4", 10, "-s", "640x360")
        self.assertEqual(self.pixelmill("run", "clip.mp4", "-o", "whole", "--format", "frames").returncode, 0)
        self.assertEqual(self.pixelmill("run", "whole", "--input-format", "frames", "-o", "film.mp4").returncode, 0)
        self.assertEqual(probe(self.folder / "film.mp4")["streams"][0]["nb_frames"], "10")
        whole = (self.folder / "whole").read_bytes()
        for data, cause in ((whole[:-1], "after 9 frames"), (b"", "no frames"), (b"RIFF" + whole[4:], "not 'PXMF'")):
            (self.folder / "broken").write_bytes(data)
            result = self.pixelmill("run", "broken", "--input-format", "frames", "-o", "null")
            self.assertEqual(result.returncode, 1)
            self.assertIn(cause, result.stderr)
