"""A daemon that has to build its programs first."""

import time

from case import Case, probe, stream
from serving import wait_for


class ColdStart(Case):
    def test_the_first_recording_starts_with_a_moving_picture_at_the_time_in_its_name(self) -> None:
        cache = str(self.folder / "cache")
        started = time.time()
        daemon = self.serve(stream("door", filters=["invert"], outputs='{ record = "%s.mkv" }'),
                            environment={"XDG_CACHE_HOME": cache, "POCL_CACHE_DIR": cache})
        recording = wait_for(lambda: list(self.folder.glob("*.mkv")))[0]
        building = time.time() - started
        delivered = daemon.stream("door")["frames_out"]
        daemon.wait_until("door", lambda status: status["frames_out"] > delivered + 10)
        self.assertEqual(daemon.stop(), 0)
        stopped = time.time()

        times = [float(packet["pts_time"]) for packet in probe(recording, "-show_packets")["packets"]]
        # A busy machine drops frames too, but it also takes longer to build.
        tolerance = max(0.25, building / 4)
        self.assertLess(times[3] - times[0], 0.15 + tolerance, times)
        self.assertLess(int(recording.stem) + times[-1], stopped + tolerance)
