"""mpv's shaders, beside FFmpeg's libplacebo filter. Each .glsl or .hook file in --shaders doubles the size."""

import os
import random
import subprocess
from pathlib import Path

from harness import FFMPEG, Bench, Command, Timing, time_once

PEER_FRAMES = 12  # On a CPU.


def network(layers: int) -> str:
    """A shader that no cache has seen: 3x3 convolutions from eight features to four, as Anime4K's M has."""
    def weights() -> str:
        return ", ".join(f"{random.uniform(-0.05, 0.05):.7f}" for _ in range(16))

    def layer() -> str:
        terms = (f"sum += mat4({weights()}) * max({sign}HOOKED_texOff(vec2({x}, {y})), 0.0);\n"
                 for sign in "+-" for x in (-1, 0, 1) for y in (-1, 0, 1))
        return f"//!HOOK MAIN\n//!BIND HOOKED\nvec4 hook() {{\nvec4 sum = vec4(0.1);\n{''.join(terms)}return sum; }}\n"
    return "".join(layer() for _ in range(layers))


def first_frame(bench: Bench) -> None:
    folder = bench.empty_folder("new_shader")
    (folder / "network.glsl").write_text(network(20))
    caches = [f"{name}={folder / name}" for name in ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")]
    command = ["env", *caches, *bench.pixelmill(bench.clip(360, 1).path, [f"'{folder}/network.glsl'"])]
    for name, most in (("first frame of 20 new passes", 15), ("  the next time", 1)):
        timing = time_once(command)
        bench.row(name, f"CPU {timing.cpu_seconds:.1f} s", timing.seconds, most=most, unit=" s")


def time_peer(bench: Bench, shader: Path, height: int, frames: int) -> Timing | None:
    """The time that libplacebo needs for so many frames once it has started, or None if it cannot run."""
    timed = frames if bench.on_gpu else PEER_FRAMES
    graph = f"libplacebo=w=2*iw:h=2*ih:custom_shader_path='{shader}'"

    def command(count: int) -> Command:
        return [bench.options.placebo, *FFMPEG[1:], "-init_hw_device", "vulkan", "-i", bench.clip(height, frames).path,
                "-frames:v", str(count), "-vf", graph, "-f", "null", "-"]

    if subprocess.run(command(1), capture_output=True, check=False).returncode != 0:
        return None
    start, whole = time_once(command(2)), time_once(command(2 + timed))
    return Timing((whole.seconds - start.seconds) * frames / timed,
                  (whole.cpu_seconds - start.cpu_seconds) * frames / timed, whole.peak_mib)


def run(bench: Bench) -> None:
    if not bench.on_gpu and bench.wants("first frame of 20 new passes"):
        first_frame(bench)
    if not bench.options.shaders:
        print("Give --shaders FOLDER for the other rows.")
        return
    if not bench.on_gpu:
        os.environ["VK_ICD_FILENAMES"] = ":".join(map(str, Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json")))
    height, frames = (1080, bench.frames) if bench.on_gpu else (540, bench.frames // 2)
    ratios = []
    for shader in sorted(bench.options.shaders.resolve().iterdir()):
        if shader.suffix not in (".glsl", ".hook") or not bench.wants(shader.stem):
            continue
        ours = bench.pixelmill(bench.clip(height, frames).path, [f"'{shader}' width=2*width height=2*height"])
        bench.warm_up(ours)
        timing = bench.time(ours)
        name = f"{shader.stem[:34]}, {height}p"
        if bench.on_gpu:
            least = 500 if shader.stem == "Anime4K_Upscale_CNN_x2_M" else None
            bench.row(name, f"CPU {timing.cpu_seconds:.1f} s", frames / timing.seconds, least=least, unit=" fps")
        if theirs := time_peer(bench, shader, height, frames):
            ratios.append(bench.ratio_row(name, frames, timing, theirs))
        else:
            print(f"{name}: {bench.options.placebo} cannot run libplacebo on Vulkan")
    bench.geometric_mean("shaders, against libplacebo", ratios, least=None if bench.on_gpu else 3)
