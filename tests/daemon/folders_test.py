"""Watched folders."""

import time
from typing import Any

from case import Case, decode, paint, probe
from serving import Daemon, wait_for

FOLDER = '[folders.inbox]\nwatch = "in"\noutput = "out"\nfilters = ["./paint.cl"]\nsettle_seconds = 0.1\n'


class Folders(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("paint.cl", paint())
        (self.folder / "in/day").mkdir(parents=True)

    def wait_count(self, daemon: Daemon, **counts: int) -> Any:
        def reached() -> Any:
            status, = daemon.must("GET", "/api/status").json()["folders"]
            return status if counts.items() <= status.items() else None
        return wait_for(reached, str(counts))

    def test_a_file_is_filtered_once_it_is_whole_and_once_only(self) -> None:
        whole = self.clip("clip.mkv").read_bytes()
        daemon = self.serve(FOLDER)
        self.write("in/day/clip.xmp", "a sidecar")
        with open(self.folder / "in/day/clip.mkv", "wb", buffering=0) as upload:
            upload.write(whole[:len(whole) // 2])
            self.wait_count(daemon, waiting=1)
            time.sleep(1.5)
            self.wait_count(daemon, waiting=1, done=0, failed=0)
            upload.write(whole[len(whole) // 2:])
        self.wait_count(daemon, waiting=0, done=1, failed=0)
        output = self.folder / "out/day/clip.mkv"
        self.assertEqual(probe(output, "-count_frames")["streams"][0]["nb_read_frames"], "10")
        self.assert_colour(decode(output), (51, 0, 0))
        self.assertEqual((self.folder / "in/day/clip.mkv").read_bytes(), whole)

        output.unlink()  # Collected by whatever comes next.
        daemon.kill()
        self.clip("in/later.mp4")
        daemon.start()
        self.wait_count(daemon, waiting=0, done=2)
        self.assertFalse(output.exists())
        self.assertTrue((self.folder / "out/later.mp4").exists())

    def test_bad_files_are_reported_and_none_opens_another(self) -> None:
        private = self.clip("private.ts")
        self.write("in/list.mp4", f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{private}\n#EXT-X-ENDLIST\n")
        self.write("in/junk.mp4", "not a film")
        (self.folder / "in/link.ts").symlink_to(private)
        self.clip("in/sound.mp4")
        status = self.wait_count(self.serve(FOLDER), waiting=0, done=1, failed=2)
        self.assertRegex(status["error"], "junk.mp4|list.mp4")
        self.assertEqual([path.name for path in self.folder.glob("out/[!.]*")], ["sound.mp4"])

    def test_an_upload_that_is_taken_up_again_replaces_its_own_output(self) -> None:
        whole = self.clip("clip.mkv", 40, "-g", "5").read_bytes()
        (self.folder / "in/clip.mkv").write_bytes(whole[:len(whole) // 2])
        daemon = self.serve(FOLDER)
        self.assertIn("breaks off", self.wait_count(daemon, failed=1)["error"])
        (self.folder / "in/clip.mkv").write_bytes(whole)
        self.wait_count(daemon, done=1, failed=0)
        self.assertEqual(probe(self.folder / "out/clip.mkv", "-count_frames")["streams"][0]["nb_read_frames"], "40")

    def test_two_inputs_never_share_an_output(self) -> None:
        self.clip("in/clip.mkv", 5)
        daemon = self.serve(FOLDER + 'ext = "mp4"\n')
        self.wait_count(daemon, done=1)
        self.clip("in/clip.mov", 8)
        self.wait_count(daemon, waiting=0, failed=1)
        self.assertEqual(probe(self.folder / "out/clip.mp4")["streams"][0]["nb_frames"], "5")
