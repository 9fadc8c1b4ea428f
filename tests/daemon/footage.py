"""Footage with a known camera, and ways to tell from a result where its camera was."""

import subprocess
from pathlib import Path
from typing import Any, Sequence

import numpy

from cameras import FFMPEG
from case import probe
from scenes import Levels

# A pose takes a place in the frame, x + iy from its centre, to one in the scene: factor * place + shift.
Pose = tuple[complex, complex]


def luma_of(path: Path, graph: str = "null") -> Levels:
    """All frames, after a graph that keeps their size."""
    video = probe(path, "-select_streams", "v")["streams"][0]
    data = subprocess.run([*FFMPEG, "-i", path, "-vf", f"{graph},extractplanes=y", "-fps_mode", "passthrough", "-f",
                           "rawvideo", "-"], check=True, stdout=subprocess.PIPE).stdout
    return numpy.frombuffer(data, numpy.uint8).reshape(-1, video["height"], video["width"]).astype(numpy.float32)


def write_luma(path: Path, frames: Sequence[Levels], rate: str = "30", *arguments: str) -> Path:
    """As grey 4:2:0, without loss."""
    height, width = frames[0].shape
    chroma = bytes([128]) * (width * height // 2)
    data = b"".join(numpy.clip(frame + 0.5, 0, 255).astype(numpy.uint8).tobytes() + chroma for frame in frames)
    subprocess.run([*FFMPEG, "-y", "-f", "rawvideo", "-pix_fmt", "yuv420p", "-s", f"{width}x{height}", "-r", rate,
                    "-i", "-", *arguments, "-c:v", "ffv1", path], input=data, check=True)
    return path


def psnr(frames: Levels, truth: Levels) -> float:
    return float(10 * numpy.log10(255**2 / numpy.mean((frames - truth)**2)))


def places_in(width: int, height: int, step: int = 1) -> Any:
    rows, columns = numpy.mgrid[0:height:step, 0:width:step]
    return columns - (width - 1) / 2 + 1j * (rows - (height - 1) / 2)


def sample(picture: Levels, places: Any) -> Levels:
    height, width = picture.shape
    x = numpy.clip(places.real + (width - 1) / 2, 0, width - 1.001)
    y = numpy.clip(places.imag + (height - 1) / 2, 0, height - 1.001)
    left, top = x.astype(int), y.astype(int)
    upper, lower = (picture[row, left] + (picture[row, left + 1] - picture[row, left]) * (x - left)
                    for row in (top, top + 1))
    return upper + (lower - upper) * (y - top)


def view(scene: Levels, pose: Pose, width: int, height: int) -> Levels:
    return sample(scene, pose[0] * places_in(width, height) + pose[1])


def shaky_poses(count: int, width: int, pan: float = 0) -> list[Pose]:
    """A hand's tremor and sway: about 1% of the width, half a degree, and 0.3% of zoom. `pan` is in pixels a frame."""
    noise = numpy.random.default_rng(1).normal(size=(4, count + 2))
    x, y, turn, zoom = (noise[:, 2:] + noise[:, 1:-1] + 0.5 * noise[:, :-2]) / 1.5
    shifts = 0.008 * width * (x + 1j * y) + pan * (numpy.arange(count) - count / 2)
    return list(zip(numpy.exp(0.003 * zoom + 0.008j * turn), shifts))


def halved(picture: Levels) -> Levels:
    height, width = picture.shape
    return picture[:height // 2 * 2, :width // 2 * 2].reshape(height // 2, 2, width // 2, 2).mean(axis=(1, 3))


def pose_of(frame: Levels, scene: Levels, guess: Pose) -> Pose:
    """By Gauss and Newton's method, from coarse to fine. What is not in the scene counts for little."""
    height, width = frame.shape
    factor, shift = guess
    if width > 48:
        factor, shift = pose_of(halved(frame), halved(scene), (factor, shift / 2))
        shift *= 2
    step = max(width // 64, 1)
    places, levels = places_in(width, height, step).ravel(), frame[::step, ::step].ravel()
    for _ in range(12 if width <= 48 else 4):
        seen = factor * places + shift
        error = levels - sample(scene, seen)
        slope = sample(scene, seen + 0.5) - sample(scene, seen - 0.5) + 1j * (
            sample(scene, seen + 0.5j) - sample(scene, seen - 0.5j))
        turned = slope * places.conj()
        terms = numpy.array([turned.real, turned.imag, slope.real, slope.imag])
        weighted = terms / (1 + (error / (3 * numpy.median(abs(error)) + 0.5))**2)**2
        change = numpy.linalg.solve(weighted @ terms.T, weighted @ error)
        factor, shift = factor + complex(*change[:2]), shift + complex(*change[2:])
    return factor, shift


def poses_of(frames: Levels, scenes: Sequence[Levels], first_guess: Pose) -> list[Pose]:
    poses = [first_guess]
    for frame, scene in zip(frames, scenes, strict=True):
        poses.append(pose_of(frame, scene, poses[-1]))
    return poses[1:]


def shake_in(poses: Sequence[Pose], width: int, height: int, pan: float = 0) -> float:
    """How far the corners move from one frame to the next beyond the pan: the root mean square, in pixels."""
    corners = numpy.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
    corners = corners.real * width / 2 + 1j * corners.imag * height / 2
    steps = numpy.diff([factor * corners + shift for factor, shift in poses], axis=0) - pan
    return float(numpy.sqrt(numpy.mean(abs(steps)**2)))


def vidstab_graphs(transforms: Path) -> tuple[str, str]:
    """Its two passes, with their defaults."""
    return f"vidstabdetect=result='{transforms}'", f"vidstabtransform=input='{transforms}'"
