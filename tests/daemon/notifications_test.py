"""Events at a real MQTT broker, and at webhooks."""

import json
import signal
import socket
import ssl
import subprocess
from pathlib import Path
from typing import Any

from eventing import Broker, EventStream, LampCase, hook_server, shown_in, stored
from serving import PATIENCE, Daemon, wait_for

RECORD = '{ record = "door/%H%M%S.mp4", when = "lit", before = 0, after = 0.2 }'


def make_certificate(folder: Path, name: str = "IP:127.0.0.1") -> tuple[Path, Path]:
    """Returns the certificate and its key."""
    files = folder / f"{name[:2]}.pem", folder / f"{name[:2]}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=test", "-addext", f"subjectAltName={name}", "-out", files[0], "-keyout", files[1]],
                   check=True, capture_output=True)
    return files


def mqtt_status(daemon: Daemon) -> Any:
    return daemon.must("GET", "/api/status").json()["mqtt"]


class Mqtt(LampCase):
    def test_discovery_states_reconnection_and_availability(self) -> None:
        broker = self.enterContext(Broker(self.folder))
        daemon = self.serve(f"[mqtt]\nurl = 'mqtt://127.0.0.1:{broker.port}'\nprefix = 'our house/'\n"
                            + self.door(RECORD) + self.door(RECORD.replace("door", "raw"), "raw", "hidden = true"))
        wait_for(lambda: "refused" in mqtt_status(daemon)["error"])
        heard = broker.start().subscribe()
        heard.wait("our house/status", b"online")
        heard.wait("our house/door/status", b"online")
        heard.wait("our house/raw/status", b"online")

        found = {topic: json.loads(payload) for topic, payload in heard.latest().items() if topic.endswith("/config")}
        entities = {(topic.split("/")[1], entity["device"]["name"]): entity for topic, entity in found.items()}
        self.assertEqual(set(entities), {("binary_sensor", "door"), ("camera", "door"), ("binary_sensor", "raw")})
        for topic in found:
            self.assertRegex(topic, r"^homeassistant/\w+/[\w-]+/\w+/config$")
        sensor = entities["binary_sensor", "door"]
        self.assertEqual([heard.latest()[entry["topic"]] for entry in sensor["availability"]], [b"online"] * 2)
        self.assertEqual(heard.latest()[sensor["state_topic"]], b"OFF")

        self.camera.lit = True
        heard.wait(sensor["state_topic"], b"ON")
        self.assertTrue(json.loads(heard.latest()["our house/door/events"])["active"])
        self.assertTrue(shown_in(wait_for(lambda: heard.latest().get(entities["camera", "door"]["topic"])))[0].lit)
        [unpublished] = wait_for(lambda: stored(daemon, "?stream=raw"))
        wait_for(lambda: daemon.api("GET", unpublished["picture"]).status == 200)

        # A broker that hangs holds up nothing, and the next one gets all that it must keep.
        with EventStream(daemon.control, "?stream=door") as events:
            broker.process.send_signal(signal.SIGSTOP)
            self.camera.lit = False
            end = events.next()
        self.assertNotIn("our house/raw/picture", heard.latest())
        daemon.process.send_signal(signal.SIGSTOP)  # So that it does not connect before the subscriber.
        broker.kill()
        heard = broker.start().subscribe()
        daemon.process.send_signal(signal.SIGCONT)
        heard.wait("our house/status", b"online")
        self.assertEqual(json.loads(heard.latest()["our house/door/events"]), end)
        self.assertEqual(heard.latest()[sensor["state_topic"]], b"OFF")
        self.assertLessEqual(set(found), set(heard.latest()))

        daemon.must("DELETE", "/api/streams/raw")
        heard.wait(next(topic for topic in found if "raw" in topic), b"")
        self.server.kill()
        heard.wait("our house/door/status", b"offline")
        daemon.kill()
        heard.wait("our house/status", b"offline")

    def test_the_certificate_is_verified_and_the_password_stays_secret(self) -> None:
        password = "s3cr:et@/#"
        certificate, key = make_certificate(self.folder)
        subprocess.run(["mosquitto_passwd", "-b", "-c", self.folder / "accounts", "cameras", password], check=True)
        broker = self.enterContext(Broker(
            self.folder, f"password_file {self.folder}/accounts\ncertfile {certificate}\nkeyfile {key}")).start()
        heard = broker.subscribe()
        table = f"[mqtt]\nurl = 'mqtts://127.0.0.1:{broker.port}'\nusername = 'cameras'\npassword_file = 'password'\n"
        self.write("password", "wrong-" + password)
        daemon = self.serve(table)
        wait_for(lambda: "ca_file" in mqtt_status(daemon)["error"])

        table += f"ca_file = '{certificate.name}'\n"
        daemon.reload(table.replace("127.0.0.1", "localhost"))
        wait_for(lambda: "localhost" in (error := mqtt_status(daemon)["error"]) and "TLS" in error)
        daemon.reload(table)
        wait_for(lambda: "not authorised" in mqtt_status(daemon)["error"])
        self.assertIn("not authorised", daemon.ctl("status").stdout)
        self.write("password", password + "\n")
        heard.wait("pixelmill/status", b"online")
        self.assertEqual(mqtt_status(daemon), {"connected": True, "error": ""})
        self.assertEqual(daemon.stop(), 0)
        heard.wait("pixelmill/status", b"offline")
        self.assertNotIn("s3cr", daemon.log())


class Webhooks(LampCase):
    def test_hooks_are_retried_within_bounds_and_disturb_nothing(self) -> None:
        flaky = [503]
        port, posts = self.enterContext(hook_server(
            lambda path: {"/broken": 500, "/unknown": 404}.get(path) or (flaky.pop() if flaky and path == "/flaky"
                                                                         else 200)))
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        urls = [f"http://127.0.0.1:{port}/{path}" for path in ("flaky", "broken", "unknown")]
        urls.append(f"http://user:s3cret@127.0.0.1:{silent.getsockname()[1]}/s3cret?token=s3cret")
        daemon = self.serve(self.door(", ".join(f'{{ webhook = "{url}", when = "lit", after = 0 }}' for url in urls)))
        self.let_pass(daemon, 0.2)
        with EventStream(daemon.control) as events:
            end = self.flash(events)

        status = daemon.wait_until("door", lambda status: [output["dropped"] for output in status["outputs"][:3]]
                                   == [0, 2, 2] and "Timeout" in status["outputs"][3]["error"])
        self.assertEqual([output["working"] for output in status["outputs"]], [True, False, False, False])
        self.assertIn("status 404", status["outputs"][2]["error"])
        received = [posts.get() for _ in range(posts.qsize())]
        self.assertEqual({path: [message["active"] for its_path, message in received if its_path == path]
                          for path, _ in received},
                         {"/flaky": [True, True, False], "/broken": [True] * 4 + [False] * 4,
                          "/unknown": [True, False]})
        self.assertIn(("/flaky", end), received)

        self.assertEqual(daemon.api("PUT", "/api/streams/door", status["settings"]).status, 400)
        toml = daemon.must("GET", "/api/streams/door/config.toml").body.decode()
        self.assertNotIn("s3cret", json.dumps(status) + toml + daemon.log() + daemon.ctl("status", "door").stdout)

    def test_https_is_verified(self) -> None:
        certificate, key = make_certificate(self.folder)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        port, posts = self.enterContext(hook_server(tls=tls))
        trusting = f', options = {{ ca_file = "{certificate.name}" }}'
        daemon = self.serve(self.door(", ".join(
            f'{{ webhook = "https://{host}:{port}/{path}", when = "lit"{options} }}' for host, path, options in
            [("127.0.0.1", "trusted", trusting), ("127.0.0.1", "unknown", ""), ("localhost", "misnamed", trusting)])))
        self.camera.lit = True
        self.assertEqual(posts.get(timeout=PATIENCE)[0], "/trusted")
        daemon.wait_until("door", lambda status: all("certificate" in output["error"]
                                                     for output in status["outputs"][1:]))
        self.assertEqual(daemon.stop(), 0)
        path, message = posts.get(timeout=PATIENCE)
        self.assertEqual((path, message["active"], posts.qsize()), ("/trusted", False, 0))
