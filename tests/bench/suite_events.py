"""How long an event takes from the camera to an MQTT subscriber, through MediaMTX and Mosquitto."""

import statistics
import sys
import time
from pathlib import Path

from harness import Bench

sys.path.append(str(Path(__file__).resolve().parents[1] / "daemon"))
from cameras import MediaServer  # noqa: E402
from case import stream  # noqa: E402
from eventing import SEES_LAMP, Broker, LampCamera  # noqa: E402
from serving import Daemon  # noqa: E402

EVENTS = 20
TOPIC = "pixelmill/door/active/lit"


def run(bench: Bench) -> None:
    if not bench.wants(name := "event to an MQTT subscriber"):
        return
    folder = bench.empty_folder("events")
    (folder / "lamp.cl").write_text(SEES_LAMP)
    record = '{ record = "%H%M%S.mp4", when = "lit", after = 0, codec = "copy" }'
    with MediaServer(folder).start() as server, LampCamera(server) as camera, Broker(folder).start() as broker:
        config = stream("door", server.url(), ["./lamp.cl"], record) + f"[mqtt]\nurl = 'mqtt://127.0.0.1:{broker.port}'"
        heard, delays = broker.subscribe(), []
        with Daemon(folder, config, program=bench.program) as daemon:
            daemon.wait_until("door", lambda status: status["state"] == "live" and status["frames_out"] > 60)
            for _ in range(EVENTS):
                camera.lit = True
                heard.wait(TOPIC, b"ON")
                delays.append(1000 * (max(when for topic, _, when in heard.messages if topic == TOPIC) - camera.lit_at))
                camera.lit = False
                heard.wait(TOPIC, b"OFF")
                time.sleep(0.2)
    figures = f"longest of {EVENTS}; median {statistics.median(delays):.0f} ms"
    bench.row(name, figures, max(delays), most=300, unit=" ms")
