"""Kernels that pass their trial, and go wrong only at the tests' size and after 100 frames. For a CPU alone."""

from pathlib import Path
from typing import Any

from case import stream

# Their streams are this fast, so that 100 frames take a second.
FAST_PATTERN = "test:size=160x120,rate=100"
# One program serves for all, so that it is built only once.
FAULTY = """//! param fault int 0 [0, 3]
__kernel void faulty(__global const uchar4 *in, __global uchar4 *out, int width, uint index, int fault) {
    const int at = get_global_id(1) * width + get_global_id(0);
    volatile ulong step = index;
    out[at] = (uchar4)(0, 0, 255, 255);
    if (width != 160 || step < 100)
        return;
    if (fault == 1)
        *(volatile __global int *)step = 1;
    while (fault == 2 && step) {}
    for (long i = 0; fault == 3 && at == 0; ++i)
        ((volatile __global uchar4 *)out)[i] = in[0];
}
"""
HARMLESS, CRASH, HANG, OVERWRITE = range(4)


def faulty_table(folder: Path, name: str, fault: int, file: str = "faulty.cl") -> dict[str, Any]:
    """Writes the kernel, and returns the stream's settings. Streams with the same file share a worker."""
    if not (folder / file).exists():
        (folder / file).write_text(FAULTY)
    return {"input": FAST_PATTERN, "filters": [f"./{file} fault={fault}"], "outputs": [{"listen": f"{name}.sock"}]}


def faulty_stream(folder: Path, name: str, fault: int, file: str = "faulty.cl", outputs: str = "") -> str:
    return stream(name, FAST_PATTERN, faulty_table(folder, name, fault, file)["filters"], outputs)
