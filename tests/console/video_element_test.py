"""live.mp4 in a <video> element of Chromium, on a page of another origin."""

import subprocess
from typing import Any

from browser import Browser
from cameras import FFMPEG
from case import stream
from serving import wait_for
from watching import WatchCase

PROGRESS = """
const video = document.querySelector("video");
return { error: video.error?.message, time: video.currentTime, width: video.videoWidth,
         audio: video.webkitAudioDecodedByteCount };
"""


class VideoElement(WatchCase):
    def test_it_plays_with_audio_and_goes_on_at_a_new_size(self) -> None:
        subprocess.run([*FFMPEG, "-f", "lavfi", "-i", "testsrc2=size=160x120:rate=20", "-f", "lavfi", "-i",
                        "sine=r=8000", "-t", "10", "-preset", "ultrafast", "-c:a", "pcm_mulaw",
                        self.folder / "camera.mkv"], check=True)
        daemon = self.start(stream("door", "camera.mkv", more="loop = true"))
        daemon.wait_state("door", "live")
        key = daemon.must("POST", "/api/streams/door/keys", {"name": "page"}).json()["key"]
        self.write("page.html", f'<video src="http://127.0.0.1:{self.port}/api/streams/door/live.mp4?key={key}" '
                                "autoplay muted></video>")
        with Browser() as browser:
            browser.driver.get(f"http://127.0.0.1:{self.serve_folder()}/page.html")

            def progress() -> Any:
                state = browser.run(PROGRESS)
                self.assertIsNone(state["error"])
                return state

            wait_for(lambda: float(progress()["time"]) > 1, "the video to play")
            self.assertEqual(progress()["width"], 160)
            self.assertGreater(progress()["audio"], 0)
            daemon.must("PUT", "/api/streams/door/filters", ["scale width=80"])
            wait_for(lambda: int(progress()["width"]) == 80, "the new size")
