"""OpenCL drivers that differ from the one at hand, and the kernel modules that the service needs."""

import os
import subprocess

from case import PATTERN, Case
from serving import PATIENCE, PROGRAM, REPOSITORY, stand_in


class OpenClDrivers(Case):
    def run_with(self, environment: dict[str, str], *arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([PROGRAM, *arguments], env=environment, capture_output=True, timeout=PATIENCE,
                              check=False)

    def test_a_mask_is_whole_where_blocking_writes_return_early(self) -> None:
        command = ["run", PATTERN, "--duration", "0.05", "--format", "rgba", "-o", "-",
                   "-f", "mask polygon=0,0,0.5,0,0.5,1,0,1"]
        wanted = self.run_with(dict(os.environ), *command).stdout
        self.assertEqual(len(wanted), 160 * 120 * 4)
        self.assertEqual(self.run_with(stand_in("opencl"), *command).stdout, wanted)

    def test_a_driver_with_an_older_language_is_refused_with_the_reason(self) -> None:
        clover = {**stand_in("opencl"), "STAND_IN_LANGUAGE": "OpenCL C 1.1 "}
        for command in (["devices"], ["run", PATTERN, "--duration", "0.05", "-o", "null"]):
            result = self.run_with(clover, *command)
            self.assertEqual(result.returncode, 1)
            self.assertIn(b"only OpenCL C 1.1", result.stderr)


class KernelModules(Case):
    def commands_for(self, *cards: tuple[str, str]) -> list[str]:
        """What the script runs on a machine with PCI devices of these classes and vendors."""
        (self.folder / "bin").mkdir()
        for tool in ("modprobe", "nvidia-modprobe"):
            self.write(f"bin/{tool}", f'#!/bin/sh\necho {tool} "$@"\nexit 1\n').chmod(0o755)
        for number, (kind, vendor) in enumerate(cards):
            (self.folder / f"pci/{number}").mkdir(parents=True)
            for name, text in (("class", kind), ("vendor", vendor), ("modalias", f"pci:card{number}")):
                self.write(f"pci/{number}/{name}", text + "\n")
        return subprocess.run([REPOSITORY / "systemd/pixelmill-load-drivers", self.folder / "pci"], text=True,
                              env={"PATH": str(self.folder / "bin")}, capture_output=True, timeout=PATIENCE,
                              check=True).stdout.splitlines()

    def test_each_graphics_card_gets_its_driver_and_nodes_though_a_step_fails(self) -> None:
        self.assertEqual(self.commands_for(("0x030000", "0x1002"), ("0x030000", "0x10de"), ("0x040300", "0x10de"),
                                           ("0x030200", "0x10de")),
                         ["modprobe -abq drm videodev", "modprobe -bq pci:card0",
                          "modprobe -bq pci:card1", "nvidia-modprobe -c 0",
                          "modprobe -bq pci:card3", "nvidia-modprobe -c 1",
                          "nvidia-modprobe -c 255", "nvidia-modprobe -u -c 0"])

    def test_a_machine_without_cards_is_ready_for_a_webcam(self) -> None:
        self.assertEqual(self.commands_for(), ["modprobe -abq drm videodev"])
