"""Photos in watched folders."""

import subprocess
from typing import Any

from case import Case
from serving import wait_for

FOLDER = """[folders.inbox]
watch = "in"
output = "out"
ext = "jpg"
filters = ["mask polygon=0,0,1,0,1,1"]
options = { quality = "75" }
settle_seconds = 0.1
"""


class PhotoFolders(Case):
    def shell(self, lines: str) -> str:
        return subprocess.run(["sh", "-ec", lines], cwd=self.folder, check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    def test_a_heic_keeps_its_tags_and_loses_its_thumbnail_and_a_broken_one_is_reported(self) -> None:
        self.shell("""mkdir in; convert -size 96x64 xc:red PNG24:red.png; convert red.png -resize 32x small.jpg
                      heif-enc red.png -o in/photo.heic; head -c 200 in/photo.heic > in/broken.heic
                      exiftool -q -overwrite_original -Make=Acme '-ThumbnailImage<=small.jpg' in/photo.heic""")
        self.assertIn("Thumbnail", self.shell("exiftool -ThumbnailImage in/photo.heic"))
        daemon = self.serve(FOLDER)

        def ended() -> Any:
            status, = daemon.must("GET", "/api/status").json()["folders"]
            return status if status["done"] + status["failed"] == 2 else None
        report: Any = wait_for(ended, "both files")
        self.assertIn("broken.heic", report["error"])
        self.assertEqual(self.shell("exiftool -s3 -Make -ThumbnailImage out/photo.jpg"), "Acme\n")
        self.assertEqual(self.shell("identify -format %Q out/photo.jpg"), "75")
