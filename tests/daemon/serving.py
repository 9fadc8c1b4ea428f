"""Runs the real daemon and talks to it as users' programs do. The tests, the soak and the benchmarks share it."""

import contextlib
import http.client
import json
import os
import socket
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, Sequence, TypeVar

REPOSITORY = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("PIXELMILL_PROGRAM", REPOSITORY / "build/pixelmill"))
# For what should take a moment, on a machine that is busy or runs a sanitizer.
PATIENCE = float(os.environ.get("PIXELMILL_PATIENCE", 60))
HEADER = struct.Struct("<4sHH4s5IQqqII")

T = TypeVar("T")


def wait_for(condition: Callable[[], T | None], what: str = "", patience: float = PATIENCE) -> T:
    """Returns the first result that is true."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {patience} s for {what or condition}")
        time.sleep(0.02)
    return result


def stand_in(name: str) -> dict[str, str]:
    """This environment, with one of the libraries of tests/stand_ins preloaded."""
    return {**os.environ, "LD_PRELOAD": str(PROGRAM.parent / f"{name}_stand_in.so"),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + " verify_asan_link_order=0"}


def free_port(kind: socket.SocketKind = socket.SOCK_STREAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def connect(address: Path | int) -> socket.socket:
    """To a socket file, or to a port on loopback."""
    connection = socket.socket(socket.AF_INET if isinstance(address, int) else socket.AF_UNIX)
    connection.settimeout(PATIENCE)
    try:
        connection.connect(("127.0.0.1", address) if isinstance(address, int) else str(address))
    except OSError:
        connection.close()
        raise
    return connection


def accepts(address: Path | int) -> bool:
    with contextlib.suppress(OSError), connect(address):
        return True
    return False


@contextlib.contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A process that is killed in the end."""
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@dataclass(frozen=True)
class Frame:
    format: bytes
    width: int
    height: int
    stride: int
    flags: int
    sequence: int
    time_ns: int
    decoded_ns: int
    pixels: bytes

    @property
    def placeholder(self) -> bool:
        return bool(self.flags & 1)

    @property
    def after_break(self) -> bool:
        return bool(self.flags & 2)

    def rgb(self, x: int = 0, y: int = 0) -> tuple[int, ...]:
        """Of an RGBA frame."""
        return tuple(self.pixels[y * self.stride + 4 * x:][:3])


def read_frame(read: Callable[[int], bytes]) -> Frame:
    """Raises EOFError where the stream ends between two frames."""
    if not (header := read(HEADER.size)):
        raise EOFError
    magic, version, size, name, width, height, stride, length, flags, sequence, shown, decoded, _, _ = (
        HEADER.unpack(header))
    pixels = read(length)
    if (magic, version, size, len(pixels)) != (b"PXMF", 1, HEADER.size, length):
        raise ValueError(f"a broken frame: {header!r} and {len(pixels)} bytes")
    return Frame(name, width, height, stride, flags, sequence, shown, decoded, pixels)


class Reader(contextlib.AbstractContextManager["Reader"]):
    """Reads a socket in the frames format."""

    def __init__(self, address: Path | int) -> None:
        with connect(address) as connection:
            self.file = connection.makefile("rb")

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def next(self) -> Frame:
        return read_frame(self.file.read)

    def take(self, count: int) -> list[Frame]:
        return [self.next() for _ in range(count)]

    def until(self, wanted: Callable[[Frame], bool]) -> list[Frame]:
        """The frames up to the first that is wanted, with it."""
        deadline = time.monotonic() + PATIENCE
        frames = [self.next()]
        while not wanted(frames[-1]):
            if time.monotonic() > deadline:
                raise TimeoutError("the wanted frame has not come")
            frames.append(self.next())
        return frames

    def live(self) -> Frame:
        return self.until(lambda frame: not frame.placeholder)[-1]

    def fresh(self) -> Frame:
        """The first frame that is decoded after this call."""
        now = time.time_ns()
        return self.until(lambda frame: frame.decoded_ns > now)[-1]


@dataclass(frozen=True)
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


def request(address: Path | int, method: str, target: str, body: Any = None,
            headers: Mapping[str, str] | None = None) -> Response:
    """A body of bytes goes as it is, and any other as JSON."""
    port = address if isinstance(address, int) else None
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as link:
        link.sock = connect(address)
        link.request(method, target, body if body is None or isinstance(body, bytes) else json.dumps(body),
                     dict(headers or {}))
        response = link.getresponse()
        return Response(response.status, response.headers, response.read())


class Daemon(contextlib.AbstractContextManager["Daemon"]):
    """`pixelmill serve`, with its config, state and sockets in one folder."""

    def __init__(self, folder: Path, config: str, arguments: Sequence[str] = (),
                 environment: Mapping[str, str] | None = None, program: Path = PROGRAM) -> None:
        self.folder, self.program = folder, program
        self.control, self.config = folder / "control.sock", folder / "pixelmill.toml"
        self.command = [str(program), "serve", "--config", str(self.config), *arguments]
        self.environment = {**os.environ, **(environment or {})}
        self.configure(config)
        self.start()

    def __exit__(self, *_: object) -> None:
        """A daemon that still runs must stop cleanly, which is also when the sanitizers have their say."""
        if self.process.returncode is None and self.stop() != 0:
            raise RuntimeError(f"the daemon ended with status {self.process.returncode}:\n{self.log()}")

    def configure(self, config: str) -> None:
        self.config.write_text(f'control = "control.sock"\nstate_dir = "state"\n{config}')

    def start(self) -> None:
        with open(self.folder / "daemon.log", "ab") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                            env=self.environment)
        wait_for(lambda: self.process.poll() is not None or accepts(self.control), "the control socket")
        try:
            self.api("GET", "/healthz")
        except OSError as error:
            self.process.wait(PATIENCE)
            raise RuntimeError(f"the daemon did not start:\n{self.log()}") from error

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def log(self) -> str:
        return (self.folder / "daemon.log").read_text(errors="replace")

    def api(self, method: str, target: str, body: Any = None) -> Response:
        return request(self.control, method, target, body)

    def must(self, method: str, target: str, body: Any = None) -> Response:
        response = self.api(method, target, body)
        if response.status >= 300:
            raise RuntimeError(f"{method} {target}: {response.status} {response.body!r}")
        return response

    def reload(self, config: str) -> Response:
        self.configure(config)
        return self.api("POST", "/api/reload")

    def ctl(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.program, "ctl", "--control", self.control, *arguments], cwd=self.folder,
                              capture_output=True, text=True, timeout=PATIENCE, check=False)

    def stream(self, name: str) -> Any:
        return self.must("GET", f"/api/streams/{name}").json()

    def wait_until(self, name: str, condition: Callable[[Any], object]) -> Any:
        """Returns the first status of the stream that meets the condition."""
        try:
            return wait_for(lambda: [status] if condition(status := self.stream(name)) else [])[0]
        except TimeoutError:
            raise TimeoutError(f"{self.stream(name)}\n{self.log()}") from None

    def wait_state(self, name: str, state: str) -> Any:
        return self.wait_until(name, lambda status: status["state"] == state)

    def processes(self) -> list[int]:
        """Its own, and those that it has started."""
        found = [self.process.pid]
        for children in Path(f"/proc/{self.process.pid}/task").glob("*/children"):
            with contextlib.suppress(OSError):  # The thread has ended.
                found += map(int, children.read_text().split())
        return found

    def usage(self, process: int | None = None) -> dict[str, int]:
        """Resident memory in KiB, threads and descriptors, of the daemon's own process or of another."""
        proc = Path(f"/proc/{process or self.process.pid}")
        fields = dict(line.split(":", 1) for line in (proc / "status").read_text().splitlines())
        return {"memory": int(fields["VmRSS"].split()[0]), "threads": int(fields["Threads"]),
                "descriptors": len(os.listdir(proc / "fd"))}
