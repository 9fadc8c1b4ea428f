"""A live stream's results: on a socket, beside shared frames, over the API and in the metrics."""

import json

from borrowing import Borrower
from case import Case, stream
from serving import connect

MEASURE = """//! state seen int
//! result frames int
//! result ratio float
//! result many uint[30000]
//! param level float 0.5
//! range 1
kernel void measure(global int *seen, global int *frames, global float *ratio, global uint *many, float level)
{
    *frames = ++*seen;
    *ratio = level > 0 ? level : NAN;
    many[29999] = 7;
}
"""
RESULTS = '{ listen = "results.sock", format = "results" }'


class LiveResults(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("measure.cl", MEASURE)

    def test_a_socket_and_shared_frames_give_the_same_line_for_a_frame(self) -> None:
        shared = '{ listen = "shared.sock", format = "shared" }'
        self.serve(stream("door", filters=["./measure.cl"], outputs=f"{RESULTS}, {shared}"))
        with connect(self.folder / "results.sock") as connection, connection.makefile() as lines:
            first, second = json.loads(lines.readline()), json.loads(lines.readline())
            self.assertEqual((second["frames"], second["ratio"], second["many"][-1]), (first["frames"] + 1, 0.5, 7))
            with Borrower(self.folder / "shared.sock") as reader:
                reader.borrow_live()  # This may be the frame whose line has been read.
                beside = reader.borrow_live().results()
            self.assertEqual(next(line for line in map(json.loads, lines) if line["time"] >= beside["time"]), beside)

    def test_results_alone_convert_no_picture(self) -> None:
        daemon = self.serve(stream("door", filters=["./measure.cl"], outputs=RESULTS))
        passes = daemon.wait_until("door", lambda status: status["state"] == "live" and status["passes"])["passes"]
        self.assertIn("measure", passes[-1]["name"])
        self.assertRegex(daemon.must("GET", "/metrics").body.decode(), r'stage="download"} 0\n')

    def test_the_api_and_the_metrics_have_the_latest_of_the_current_chain_and_none_without_signal(self) -> None:
        daemon = self.serve(stream("door", filters=["./measure.cl"]).replace('{ listen = "door.sock" }', ""))
        daemon.wait_until("door", lambda status: status["state"] == "live" and status["passes"])

        def metrics() -> list[str]:
            return [line for line in daemon.must("GET", "/metrics").body.decode().splitlines()
                    if line.startswith("pixelmill_result")]

        for level, as_json, as_metric in ((0.25, 0.25, "0.25"), (0, None, "NaN")):
            daemon.must("PATCH", "/api/streams/door/filters/0", {"level": level})
            self.assertEqual(daemon.must("GET", "/api/streams/door/results").json()["ratio"], as_json)
            frames, ratio = metrics()
            self.assertRegex(frames, r'^pixelmill_result{stream="door",result="frames"} \d+$')
            self.assertEqual(ratio, f'pixelmill_result{{stream="door",result="ratio"}} {as_metric}')

        daemon.must("PATCH", "/api/streams/door", {"input": "absent.mkv"})
        self.assertEqual(daemon.api("GET", "/api/streams/door/results").status, 503)
        self.assertEqual(metrics(), [])
