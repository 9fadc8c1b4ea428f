"""Pictures that filters or events have kept must not show later, where they would no longer be allowed."""

from case import stream
from eventing import EventStream, LampCase, shown_in
from serving import free_port, request, wait_for

COVER = "//! hides areas\nPixel cover(Pixel p, Place at) { return at.y < ROW ? p : rgba(0.0f, 0.0f, 0.0f, 1.0f); }\n"


class EarlierPictures(LampCase):
    def test_no_signal_shows_nothing_of_the_last_frame_behind_a_mask_with_boxes(self) -> None:
        self.serve(stream("door", self.server.url(), ["motion", "mask boxes=posted wait=0"]))
        door = self.reader("door")
        door.live()
        self.camera.__exit__()
        # The pictures of "no signal" are all the same, so any difference is from a frame of the camera.
        frames = door.until(lambda frame: frame.placeholder)
        self.assertLess(max(max(frame.pixels[1::4]) for frame in frames), 8)

    def test_a_viewer_gets_no_picture_from_while_a_stream_was_hidden_or_from_before_a_masks_new_code(self) -> None:
        port = free_port()
        self.write("token", "secret")
        self.write("view", "look")
        (self.folder / "state/kernels").mkdir(parents=True)
        self.write("state/kernels/cover.cl", COVER.replace("ROW", "110"))
        daemon = self.serve(f"[http]\nlisten = ':{port}'\ntoken_file = 'token'\nview_token_file = 'view'\n" + stream(
            "door", self.server.url(), ["./lamp.cl", "state/kernels/cover.cl"],
            '{ record = "door/%H%M%S.mp4", when = "lit", before = 0, after = 0.2 }', "hidden = true"))
        events = self.enterContext(EventStream(daemon.control))
        daemon.wait_state("door", "live")

        def picture_statuses(*ids: int) -> list[int]:
            return [request(port, "GET", f"/api/stored-events/{number}/picture.jpg",
                            headers={"Authorization": "Bearer look"}).status for number in ids]

        while_hidden = self.flash(events)["id"]
        daemon.must("PATCH", "/api/streams/door", {"hidden": False})
        afterwards = self.flash(events)["id"]
        wait_for(lambda: picture_statuses(afterwards) != [503], "the event's picture")
        self.assertEqual(picture_statuses(while_hidden, afterwards), [403, 200])

        daemon.must("PUT", "/api/kernels/cover", COVER.replace("ROW", "60").encode())
        self.assertEqual(picture_statuses(afterwards), [403])

    def test_no_clip_starts_with_pictures_from_while_its_stream_was_hidden(self) -> None:
        daemon = self.serve(self.door('{ record = "door/%H%M%S.mp4", when = "lit", before = 60, after = 0 }',
                                      more="hidden = true"))
        events = self.enterContext(EventStream(daemon.control))
        self.let_pass(daemon, 2)
        frames_before = daemon.stream("door")["frames_out"]
        daemon.must("PATCH", "/api/streams/door", {"hidden": False})
        self.let_pass(daemon, 0.5)
        self.flash(events)
        self.let_pass(daemon, 1)
        frames_since = daemon.stream("door")["frames_out"] - frames_before
        self.assertEqual(daemon.stop(), 0)
        [clip] = self.folder.glob("door/*")
        frames = shown_in(clip)
        self.assertTrue(any(frame.lit for frame in frames))
        self.assertLessEqual(len(frames), frames_since)
