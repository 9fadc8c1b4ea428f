"""Runs the jobs of config/nomad on a real server and three clients, and kills a client with all its tasks.

`./dev cluster-test` starts it in a network namespace that has only loopback.
"""

import contextlib
import json
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

from cameras import FFMPEG, MediaServer
from serving import PROGRAM, REPOSITORY, accepts, running, wait_for

JOBS = REPOSITORY / "config/nomad"
# Lossless, since a lossy encoder's pixels depend on its threads.
WORK = ["-f", "blur sigma=3", "-f", "text", "-x", "qp=0", "-x", "preset=ultrafast"]
# Nomad sees an ordinary user, and so leaves the machine's cgroups alone. Its tasks die with its first process.
OWN_MACHINE = ["unshare", "--map-user=1000", "--map-group=1000", "--pid", "--fork", "--mount-proc", "--kill-child"]
CLOUD_PROBES = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"


def output_of(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True, cwd=JOBS).stdout


def api(path: str) -> Any:
    return json.loads(output_of("nomad", "operator", "api", "-X", "GET", f"/v1/{path}"))


def running_on(group: str) -> set[str]:
    return {each["NodeName"] for each in api("allocations")
            if each["TaskGroup"] == group and each["ClientStatus"] == "running"}


def plays(url: str) -> bool:
    command = [*FFMPEG, "-rtsp_transport", "tcp", "-timeout", "2000000", "-i", url, "-frames:v", "1", "-f", "null", "-"]
    return subprocess.run(command, stderr=subprocess.DEVNULL).returncode == 0


def frame_sums(film: Path) -> list[str]:
    return output_of(*FFMPEG, "-i", film, "-f", "framemd5", "-").splitlines()


class Cluster(unittest.TestCase):
    def setUp(self) -> None:
        self.assertEqual([name for _, name in socket.if_nameindex()], ["lo"], "run this through ./dev cluster-test")
        self.stack = self.enterContext(contextlib.ExitStack())
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.agent("server", 4646, {"server": {"enabled": True, "bootstrap_expect": 1}}, JOBS / "server.hcl")
        client = {"client": {"enabled": True, "servers": ["127.0.0.1:4647"], "network_interface": "lo",
                             "cpu_total_compute": 20000, "memory_total_mb": 16000,
                             "options": {"fingerprint.denylist": CLOUD_PROBES, "driver.allowlist": "raw_exec"}},
                  "plugin": {"raw_exec": {"config": {"enabled": True}}}}
        self.clients = {f"client{n}": self.agent(f"client{n}", 5000 + 10 * n, client) for n in range(3)}
        wait_for(lambda: accepts(4646), "the server")
        wait_for(lambda: [node["Status"] for node in api("nodes")] == ["ready"] * 3, "three clients")

    def agent(self, name: str, port: int, role: dict[str, Any], *more: Path) -> subprocess.Popen[bytes]:
        config = self.folder / f"{name}.json"
        config.write_text(json.dumps({
            "name": name, "data_dir": str(self.folder / name), "bind_addr": "127.0.0.1", "disable_update_check": True,
            "advertise": dict.fromkeys(["http", "rpc", "serf"], "127.0.0.1"),
            "ports": {"http": port, "rpc": port + 1, "serf": port + 2},
            "consul": dict.fromkeys(["auto_advertise", "server_auto_join", "client_auto_join"], False), **role}))
        log = self.stack.enter_context(open(REPOSITORY / f"build/nomad-{name}.log", "wb"))
        command = [*OWN_MACHINE, "nomad", "agent", *(f"-config={path}" for path in (config, *more))]
        return self.stack.enter_context(running(command, stdout=log, stderr=log))

    def submit(self, job: str, **variables: object) -> None:
        variables |= {"program": PROGRAM, "user": ""}
        output_of("nomad", "job", "run", "-detach", *(f"-var={key}={value}" for key, value in variables.items()), job)

    def start_camera(self) -> str:
        """Returns the address of its filtered picture."""
        server = self.stack.enter_context(MediaServer(self.folder)).start()
        server.camera()
        (self.folder / "token").write_text("a token for this test alone")
        config = self.folder / "pixelmill.toml"
        config.write_text(f"""
            http = {{ token_file = "token" }}
            [streams.door]
            input = "{server.url()}"
            filters = ["mask polygon=0,0,0.5,0,0,0.5"]
            outputs = [{{ push = "{server.url('door')}" }}]
            [streams.elsewhere]
            input = "test:"
            outputs = [{{ push = "{server.url('elsewhere')}" }}]""")
        self.submit("cameras.nomad.hcl", config=config, groups='{hall=["door"]}')
        wait_for(lambda: plays(server.url("door")), "the camera")
        self.assertFalse(plays(server.url("elsewhere")))
        return server.url("door")

    def test_a_lost_client_costs_no_frame_and_little_time(self) -> None:
        film, alone, shared = self.folder / "it's a film.mp4", self.folder / "alone.mp4", self.folder / "shared.mp4"
        output_of(*FFMPEG, "-f", "lavfi", "-i", "testsrc2=size=480x270:duration=120", "-preset", "ultrafast",
                  "-g", "50", film)
        output_of(PROGRAM, "run", film, "-o", alone, "--jobs", "1", "--quiet", *WORK)
        camera = self.start_camera()
        [victim] = running_on("hall")

        self.submit("filter.nomad.hcl", shards=3, cores=1)
        output_of("nomad", "job", "dispatch", "-detach", "-meta", f"input={film}", "-meta", f"output={shared}",
                  "pixelmill-filter", "-", stdin="\n".join(WORK))
        wait_for(lambda: list(self.folder.glob(".shared.mp4.parts/*/*.segment")), "the first segment")
        self.assertIn(victim, running_on("shard"))
        self.clients[victim].kill()
        killed = time.monotonic()

        wait_for(lambda: running_on("hall") - {victim} and plays(camera), "the camera on another client", patience=30)
        print(f"The camera was back after {time.monotonic() - killed:.0f} s.")
        wait_for(shared.exists, "the join", patience=300)
        self.assertEqual(frame_sums(shared), frame_sums(alone))
        self.assertIn("lost", [each["ClientStatus"] for each in api("allocations") if each["TaskGroup"] == "shard"])

        [hall] = [each for each in api("allocations") if each["TaskGroup"] == "hall" and each["NodeName"] != victim]
        wait_for(lambda: [check["Status"] for check in api(f"client/allocation/{hall['ID']}/checks").values()]
                 == ["success"], "the health check")


if __name__ == "__main__":
    unittest.main()
