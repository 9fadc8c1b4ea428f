"""The work that suite_python.py times, each in a process of its own: python_work.py NAME ARGUMENT...

It prints a list of numbers. Times leave out the start of Python, its imports and the first use.
"""

import importlib
import itertools
import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator

import numpy as np

import pixelmill

SIDE = 640
LETTERBOX = f"scale width={SIDE} height={SIDE} fit=pad"
BILATERAL = """__kernel void bilateral(__read_only image2d_t source, __write_only image2d_t result)
{
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 centre = read_imagef(source, edge, at);
    float4 sum = 0.0f;
    float total = 0.0f;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            const float4 p = read_imagef(source, edge, at + (int2)(dx, dy));
            const float3 difference = p.xyz - centre.xyz;
            const float weight = exp(-(dx * dx + dy * dy) / 8.0f - dot(difference, difference) * 50.0f);
            sum += weight * p;
            total += weight;
        }
    }
    write_imagef(result, at, sum / total);
}"""


def median_seconds(work: Callable[[], object], runs: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(runs))


def rate_of(read: Callable[[], Iterable[object]]) -> list[float]:
    """Frames a second, from opening the file to its end."""
    next(iter(read()))
    start = time.perf_counter()
    return [sum(1 for _ in read()) / (time.perf_counter() - start)]


def ours(path: str, values: str = "") -> list[float]:
    return rate_of(lambda: map(np.from_dlpack, pixelmill.open(path, f"{LETTERBOX} {values}", pixels="rgb_planar_f32")))


def cpu_of(path: str, *chain: str) -> list[float]:
    """The CPU seconds of reading a whole file."""
    next(pixelmill.open(path, chain))
    start = time.process_time()
    for _ in pixelmill.open(path, chain):
        pass
    return [time.process_time() - start]


def opencv(path: str) -> list[float]:
    cv2 = importlib.import_module("cv2")

    def read() -> Iterator[object]:
        capture = cv2.VideoCapture(path)
        while (picture := capture.read()[1]) is not None:
            height = picture.shape[0] * SIDE // picture.shape[1]
            border = (SIDE - height) // 2
            boxed = cv2.copyMakeBorder(cv2.resize(picture, (SIDE, height)), border, border, 0, 0, cv2.BORDER_CONSTANT)
            yield cv2.dnn.blobFromImage(boxed, 1 / 255, swapRB=True)

    return rate_of(read)


def pyav(path: str) -> list[float]:
    av = importlib.import_module("av")

    def read() -> Iterator[object]:
        with av.open(path) as container:
            container.streams.video[0].thread_type = "AUTO"
            scaler = av.video.reformatter.VideoReformatter()
            for frame in container.decode(video=0):
                height = frame.height * SIDE // frame.width
                small = scaler.reformat(frame, SIDE, height, "rgb24").to_ndarray()
                boxed = np.zeros((3, SIDE, SIDE), np.float32)
                np.multiply(small.transpose(2, 0, 1), np.float32(1 / 255), boxed[:, (SIDE - height) // 2:][:, :height])
                yield boxed

    return rate_of(read)


def overhead() -> list[float]:
    """The seconds of a call that only copies, at 360p and for a picture so small that the copy takes no time."""
    chain, times = pixelmill.Chain([]), []
    for picture in (np.zeros((360, 640, 3), np.uint8), np.zeros((16, 16, 3), np.uint8)):
        chain(picture)
        times.append(median_seconds(lambda: chain(picture), 1000))
    return times


def bilateral_in_numpy(picture: Any) -> Any:
    centre = picture.astype(np.float32) / 255
    height, width, _ = centre.shape
    padded = np.pad(centre, ((2, 2), (2, 2), (0, 0)), "edge")
    weighted, total = np.zeros_like(centre), np.zeros((height, width, 1), np.float32)
    for dy, dx in itertools.product(range(-2, 3), repeat=2):
        near = padded[2 + dy:, 2 + dx:][:height, :width]
        difference = near - centre
        weight = np.exp(-(dx * dx + dy * dy) / 8 - 50 * np.einsum("ijk,ijk->ij", difference, difference))[..., None]
        weighted += weight * near
        total += weight
    return np.rint(weighted / total * 255).astype(np.uint8)


def bilateral(path: str) -> list[float]:
    """The seconds of a kernel, NumPy and OpenCV."""
    cv2 = importlib.import_module("cv2")
    picture, chain = next(pixelmill.open(path)).array, pixelmill.Chain(BILATERAL)
    np.testing.assert_allclose(chain(picture[:200]), bilateral_in_numpy(picture[:200]).astype(int), atol=1)
    chain(picture)
    return [median_seconds(lambda: chain(picture), 9), median_seconds(lambda: bilateral_in_numpy(picture), 1),
            median_seconds(lambda: cv2.bilateralFilter(picture, 5, 25, 2), 9)]


def memory_over(steps: Iterable[object], count: int) -> list[float]:
    """The resident MiB after a fifth of the steps, and after all."""
    return [int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
            for done, _ in enumerate(steps, 1) if done in (count // 5, count)]


def many_frames(path: str, count: str) -> list[float]:
    return memory_over((frame.results for frame in pixelmill.open(path, "invert")), int(count))


def many_files(path: str, count: str) -> list[float]:
    return memory_over((list(itertools.islice(pixelmill.open(path, "invert"), 10)) for _ in range(int(count))),
                       int(count))


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
