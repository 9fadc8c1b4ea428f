"""Uses an installed Python package, with each program and module that it must find. Run it in an empty folder."""

from pathlib import Path

import numpy

import pixelmill

with pixelmill.Writer("grey.mp4") as out:
    for _ in range(5):
        out.write(numpy.full((120, 160, 3), 128, numpy.uint8))

# A kernel needs the compiler and a trial, and a picture needs the codecs.
frames = list(pixelmill.open("grey.mp4", "Pixel red(Pixel p) { p.r = 1.0f; return p; }"))
with pixelmill.Writer("red.png") as out:
    out.write(frames[-1])
numpy.testing.assert_allclose(pixelmill.open("red.png")[0].array[0, 0], [255, 128, 128], atol=2)
assert len(frames) == 5 and Path(pixelmill.__file__).with_name("py.typed").exists()
print(f"{Path(pixelmill.__file__).parent} works.")
