"""Still scenes with the disturbances that `detect` must not report, and a walker that it must."""

import math
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy

Levels = Any  # A float32 array of luma, from 0 to 255.
CLOCK_AREA = "0,0,0.4,0,0.4,0.12,0,0.12"


def backdrop(width: int, height: int, seed: int) -> Levels:
    """Texture at every scale, as outdoors, with flat rectangles on it for walls and doors."""
    random = numpy.random.default_rng(seed)
    frequency = numpy.hypot(numpy.fft.fftfreq(height, 1)[:, None], numpy.fft.rfftfreq(width, 1)) + 4 / width
    texture = numpy.fft.irfft2(numpy.fft.rfft2(random.normal(size=(height, width))) / frequency**1.2, (height, width))
    levels = 115 + 35 * (texture - texture.mean()) / texture.std()
    for x, y, across, down, level in random.random((10, 5)):
        levels[int(y * height):int((y + 0.3 * down) * height),
               int(x * width):int((x + 0.3 * across) * width)] = 30 + 170 * level
    return levels.astype(numpy.float32)


def is_on(time: float) -> bool:
    return time % 4 >= 2


def with_clock(levels: Levels, time: float) -> Levels:
    """Six digits of random strokes, within CLOCK_AREA."""
    height, width = levels.shape
    strokes = numpy.random.default_rng(int(time)).integers(0, 2, (5, 18)) * 255
    block = numpy.kron(strokes, numpy.ones((height // 50, width // 50)))
    levels = levels.copy()
    levels[1:1 + block.shape[0], 1:1 + block.shape[1]] = block
    return levels


@dataclass(frozen=True)
class Disturbance:
    # From the levels, the time, and x and y as fractions of the picture.
    change: Callable[[Levels, float, Levels, Levels], Levels] = lambda levels, time, x, y: levels
    noise: float = 2
    crf: int = 23


DISTURBANCES = {
    "sensor noise": Disturbance(noise=14),
    "keyframes": Disturbance(noise=6, crf=36),
    "flicker": Disturbance(lambda levels, time, x, y: levels * (1 + 0.1 * math.sin(21 * time))),
    "flicker in bands": Disturbance(lambda levels, time, x, y: levels * (1 + 0.1 * numpy.sin(15 * y + 9 * time))),
    "flicker of black": Disturbance(lambda levels, time, x, y: levels + 12 * math.sin(17 * time)),
    "cloud": Disturbance(lambda levels, time, x, y: levels * (0.8 + 0.2 * numpy.tanh(
        4 * numpy.sin(3 * x + y - 1.2 * time)))),
    "light": Disturbance(lambda levels, time, x, y: levels * (1.4 if is_on(time) else 1)),
    "light in the dark": Disturbance(lambda levels, time, x, y: levels * (1 if is_on(time) else 0.15)),
    "lamp": Disturbance(lambda levels, time, x, y: levels * (0.6 + is_on(time) * numpy.exp(
        -12 * ((x - 0.6)**2 + (y - 0.4)**2)))),
    "light through a door": Disturbance(lambda levels, time, x, y: levels * (0.7 + 0.4 * is_on(time) * (x > 0.65))),
    "clock": Disturbance(lambda levels, time, x, y: with_clock(levels, time)),
}


@dataclass(frozen=True)
class Walker:
    """An upright figure that is darker or lighter than what it hides, and crosses the picture in 12 s."""
    start: float  # In seconds.
    share: float = 0.003
    contrast: float = 45

    def box(self, time: float, width: int, height: int) -> tuple[int, int, int, int]:
        across = round(math.sqrt(self.share * width * height / 2.5))
        down = round(self.share * width * height / across)
        return int((0.2 + (time - self.start) / 12) * width), height // 2, across, down

    def drawn_on(self, levels: Levels, time: float) -> Levels:
        if time < self.start:
            return levels
        x, y, across, down = self.box(time, levels.shape[1], levels.shape[0])
        levels = levels.copy()
        hidden = levels[y:y + down, x:x + across]
        hidden[:] = hidden.mean() + (self.contrast if hidden.mean() < 110 else -self.contrast)
        return levels


def frames(still: Levels, disturbance: Disturbance, seconds: float, fps: int, walker: Walker | None) -> Iterator[bytes]:
    height, width = still.shape
    x = numpy.linspace(0, 1, width, dtype=numpy.float32)
    y = numpy.linspace(0, 1, height, dtype=numpy.float32)[:, None]
    random = numpy.random.default_rng(1)
    noise = random.normal(0.5, disturbance.noise, 20 * still.size).astype(numpy.float32)
    for index in range(round(seconds * fps)):
        scene = walker.drawn_on(still, index / fps) if walker else still
        grain = noise[random.integers(19 * still.size):][:still.size].reshape(still.shape)
        yield (disturbance.change(scene, index / fps, x, y) + grain).clip(0, 255).astype(numpy.uint8).tobytes()


def write_scene(path: Path, still: Levels, disturbance: Disturbance, seconds: float, fps: int,
                walker: Walker | None = None) -> Path:
    """As a camera would send it: H.264, with a keyframe each second."""
    command = ["ffmpeg", "-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "gray", "-r", str(fps), "-s",
               f"{still.shape[1]}x{still.shape[0]}", "-i", "-", "-c:v", "libx264", "-preset", "superfast", "-threads",
               "1", "-bf", "0", "-g", str(fps), "-crf", str(disturbance.crf), "-pix_fmt", "yuv420p", str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        encoder.stdin.writelines(frames(still, disturbance, seconds, fps, walker))
    if encoder.returncode != 0:
        raise RuntimeError(f"ffmpeg could not write {path}")
    return path
