"""A real media server on loopback, and ffmpeg as the camera behind it."""

import base64
import contextlib
import hashlib
import json
import shutil
import socket
import subprocess
import unittest
from pathlib import Path
from typing import Any, Sequence

from serving import REPOSITORY, accepts, free_port, running, wait_for

MEDIAMTX = shutil.which("mediamtx") or str(REPOSITORY / "build/tools/bin/mediamtx")
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
H264 = ["-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", "10", "-pix_fmt", "yuv420p"]


def supported(urls: dict[str, str]) -> dict[str, str]:
    """Some builds of FFmpeg lack SRT."""
    protocols = subprocess.run([*FFMPEG, "-protocols"], capture_output=True, check=True, text=True).stdout.split()
    return {name: url for name, url in urls.items() if name != "srt" or name in protocols}


def pattern(size: str = "160x120", sound: str = "") -> list[str]:
    """ffmpeg's arguments for an endless picture at its own pace, and perhaps a tone in the codec `sound`."""
    tone = ["-re", "-f", "lavfi", "-i", "sine=sample_rate=8000", "-c:a", sound] if sound else []
    return [*FFMPEG, "-re", "-f", "lavfi", "-i", f"testsrc2=size={size}:rate=20", *tone]


def udp_port_pair() -> int:
    """RTP takes an even port, and RTCP the next."""
    while True:
        port = free_port(socket.SOCK_DGRAM) & ~1
        with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as rtp, \
                socket.socket(type=socket.SOCK_DGRAM) as rtcp:
            rtp.bind(("127.0.0.1", port))
            rtcp.bind(("127.0.0.1", port + 1))
            return port


class MediaServer(contextlib.AbstractContextManager["MediaServer"]):
    """MediaMTX, speaking RTSP, RTMP and SRT. With a password, reading takes the account `viewer`."""

    def __init__(self, folder: Path, password: str = "") -> None:
        if not Path(MEDIAMTX).exists():
            raise unittest.SkipTest("MediaMTX is not installed")
        self.folder, self.log = folder, folder / "mediamtx.log"
        self.rtsp, self.rtmp, self.srt, rtp = free_port(), free_port(), free_port(socket.SOCK_DGRAM), udp_port_pair()
        digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
        viewer = {"user": "viewer", "pass": f"sha256:{digest}"} if password else {"user": "any"}
        config: dict[str, Any] = {
            "rtspAddress": f"127.0.0.1:{self.rtsp}", "rtspTransports": ["tcp", "udp"],
            "rtpAddress": f"127.0.0.1:{rtp}", "rtcpAddress": f"127.0.0.1:{rtp + 1}",
            "rtmpAddress": f"127.0.0.1:{self.rtmp}", "srtAddress": f"127.0.0.1:{self.srt}",
            "hls": False, "webrtc": False, "paths": {"all_others": {}},
            "authInternalUsers": [{"user": "any", "permissions": [{"action": "publish"}]},
                                  {**viewer, "permissions": [{"action": "read"}]}]}
        (folder / "mediamtx.yml").write_text(json.dumps(config))
        self.processes = contextlib.ExitStack()

    def __exit__(self, *_: object) -> None:
        self.kill()

    def url(self, path: str = "camera") -> str:
        return f"rtsp://127.0.0.1:{self.rtsp}/{path}"

    def start(self) -> "MediaServer":
        with open(self.log, "wb") as log:
            self.process = self.processes.enter_context(
                running([MEDIAMTX, "mediamtx.yml"], cwd=self.folder, stdout=log, stderr=log))
        wait_for(lambda: self.process.poll() is not None or accepts(self.rtsp), "MediaMTX")
        if self.process.returncode is not None:
            raise RuntimeError(self.log.read_text())
        return self

    def camera(self, source: Sequence[str] = (), path: str = "camera",
               encoder: Sequence[str] = H264) -> subprocess.Popen[bytes]:
        """Publishes `source`, by default a small pattern, until it or the server is killed."""
        command = [*(source or pattern()), *encoder, "-f", "rtsp", "-rtsp_transport", "tcp", self.url(path)]
        return self.processes.enter_context(running(command, stderr=subprocess.DEVNULL))

    def kill(self) -> None:
        self.processes.close()
