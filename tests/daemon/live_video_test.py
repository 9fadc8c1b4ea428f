"""live.mp4."""

import contextlib
import http.client
import json
import subprocess
from typing import Any

from audio_test import listen_to
from cameras import FFMPEG, H264
from case import decode, probe, stream
from masking import HOLDS_BACK, LEFT, RIGHT, door, hidden
from serving import PATIENCE, connect, wait_for
from watching import VIEW, WatchCase, read_boxes

LIVE = "/api/streams/door/live.mp4"


def frames_of(video: bytes) -> Any:
    """They must decode without an error."""
    result = subprocess.run(["ffprobe", "-v", "error", "-of", "json", "-select_streams", "v", "-show_frames", "-"],
                            input=video, capture_output=True, check=True, timeout=PATIENCE)
    if result.stderr:
        raise ValueError(result.stderr)
    return json.loads(result.stdout)["frames"]


def longest_gap(video: bytes) -> float:
    times = [float(frame["pts_time"]) for frame in frames_of(video)]
    return max(later - earlier for earlier, later in zip(times, times[1:]))


class LiveVideo(WatchCase):
    def test_ffmpeg_plays_it_with_audio_that_browsers_know(self) -> None:
        codecs = ("aac", "mp2", "pcm_alaw")
        for codec in codecs:
            subprocess.run([*FFMPEG, "-i", self.folder / "white.mkv", "-f", "lavfi", "-i", "sine=d=30:r=16000",
                            "-c:v", "copy", "-c:a", codec, self.folder / f"{codec}.mkv"], check=True)
        daemon = self.start("".join(stream(codec, f"{codec}.mkv", more="loop = true") for codec in codecs))
        for codec in codecs:
            with self.subTest(codec):
                daemon.wait_state(codec, "live")
                key = daemon.must("POST", f"/api/streams/{codec}/keys", {"name": "player"}).json()["key"]
                url = f"http://127.0.0.1:{self.port}/api/streams/{codec}/live.mp4?key={key}"
                tracks = probe(url, "-analyzeduration", "1", "-fpsprobesize", "0")["streams"]
                self.assertEqual([track["codec_name"] for track in tracks], ["h264", "aac"])
                self.assertEqual(listen_to(url), "")
        silent = {"listen": "silent.sock", "format": "mpegts", "audio": False}
        daemon.must("PATCH", f"/api/streams/{codec}", {"outputs": [silent]})
        tracks = probe(url, "-analyzeduration", "1", "-fpsprobesize", "0")["streams"]
        self.assertEqual([track["codec_name"] for track in tracks], ["h264"])

    def test_a_viewer_starts_with_a_keyframe_of_the_current_chain_on_the_shared_encoder(self) -> None:
        daemon = self.start(door(HOLDS_BACK, LEFT, outputs='{ listen = "door.sock", format = "mpegts" }'))
        daemon.wait_state("door", "live")
        with connect(self.folder / "door.sock") as player:
            received = player.recv(1)
            for mask in (RIGHT, LEFT, RIGHT):
                daemon.must("PUT", "/api/streams/door/filters", [HOLDS_BACK, mask])
                with self.watching(LIVE, VIEW) as viewer:
                    video = read_boxes(viewer, 2)
                self.assertEqual(hidden(decode(video, 1, ["-xerror"]), 3), {mask})
            daemon.must("DELETE", "/api/streams/door")
            while more := player.recv(1 << 16):
                received += more
        # The socket's reader has had each viewer's keyframe too.
        self.assertGreaterEqual(sum(frame["key_frame"] for frame in frames_of(received)), 4)

    def test_it_goes_on_through_no_signal_and_a_new_size_and_ends_with_the_stream(self) -> None:
        daemon = self.start(door())
        daemon.wait_state("door", "live")
        with self.watching(LIVE, VIEW) as viewer:
            video = read_boxes(viewer, 2)
            for change, state in (({"input": "absent.mkv"}, "down"),
                                  ({"input": "white.mkv", "filters": ["scale width=80"]}, "live")):
                daemon.must("PATCH", "/api/streams/door", change)
                before = daemon.wait_state("door", state)["frames_out"]
                daemon.wait_until("door", lambda status: status["frames_out"] > before + 5)
            daemon.must("DELETE", "/api/streams/door")
            video += viewer.read()
        frames = frames_of(video)
        self.assertEqual((frames[0]["width"], frames[-1]["width"]), (160, 80))

    def test_a_stalled_viewer_loses_frames_and_delays_no_one(self) -> None:
        # Noise in the audio fills the socket's buffer within two seconds, and costs no encoding.
        subprocess.run([*FFMPEG, "-i", self.folder / "white.mkv", "-f", "lavfi", "-i", "anoisesrc=d=2", "-t", "2",
                        "-ac", "6", "-c:a", "libopus", "-b:a", "1500k", "-vbr", "off", *H264, self.folder / "loud.mkv"],
                       check=True)
        daemon = self.start(stream("door", "loud.mkv", more="loop = true"))
        daemon.wait_state("door", "live")
        with contextlib.closing(http.client.HTTPConnection("localhost")) as link, self.watching(LIVE, VIEW) as quick:
            link.sock = connect(daemon.control)
            link.request("GET", LIVE)
            with link.getresponse() as stalled:
                self.assertLess(longest_gap(read_boxes(quick, 50)), 1)
                self.assertGreater(longest_gap(read_boxes(stalled, 35)), 1)

    def test_the_encoder_ends_with_the_last_viewer(self) -> None:
        daemon = self.start(door())
        daemon.wait_until("door", lambda status: status["state"] == "live" and status["frames_out"] > 10)
        threads = daemon.usage()["threads"]
        with self.watching(LIVE, VIEW):
            self.assertGreater(daemon.usage()["threads"], threads)
        wait_for(lambda: daemon.usage()["threads"] <= threads, "the encoder to end")

    def test_a_file_that_has_ended_is_watched_again_after_a_restart(self) -> None:
        self.clip("short.mkv", 30, *H264)
        daemon = self.start(stream("door", "short.mkv"))
        daemon.wait_state("door", "finished")
        wait_for(lambda: self.get(LIVE, VIEW).status == 503)
        daemon.must("PATCH", "/api/streams/door", {"loop": True})
        with self.watching(LIVE, VIEW) as viewer:
            self.assertTrue(decode(read_boxes(viewer, 2)))
