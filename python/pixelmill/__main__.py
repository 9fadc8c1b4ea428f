"""Runs the program that lies in this package. A wheel installs this as the command `pixelmill`."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).with_name("pixelmill"), ["pixelmill", *sys.argv[1:]])


if __name__ == "__main__":
    main()
