"""What the tests in Chromium share. Each of their modules starts `browser` once, for all its tests."""

from typing import Callable, Sequence

from browser import Browser
from case import Case, stream
from selenium.webdriver.remote.webelement import WebElement
from serving import free_port, wait_for

CONTROL, VIEW = "control+token/0123456789=", "view-token-0123456789"
BLACK, RED, YELLOW, CYAN = (0, 0, 0), (255, 0, 0), (255, 255, 0), (0, 255, 255)
MASK = "mask polygon=0,0,0.5,0,0.5,1,0,1"

browser = Browser()


class Console(Case):
    def start(self, config: str, page: str = "", token: str = CONTROL) -> None:
        self.port = free_port()
        self.write("token", CONTROL)
        self.write("view", VIEW)
        http = f'[http]\nlisten = "127.0.0.1:{self.port}"\ntoken_file = "token"\nview_token_file = "view"\n'
        self.daemon = self.serve(http + config)
        browser.screen(1200, 900)
        browser.open(self.port, token)
        browser.find("h1")
        if page:
            browser.go(page)

    def door(self, *filters: str, more: str = "") -> None:
        self.start(stream("door", filters=filters) + more, "#/streams/door")
        browser.find(".stage .showing")

    def tearDown(self) -> None:
        browser.driver.get("about:blank")
        self.assertEqual(browser.script_errors(), [])

    def eventually(self, read: Callable[[], object], wanted: object) -> None:
        try:
            wait_for(lambda: read() == wanted)
        except TimeoutError:
            self.fail(f"{read()} is not {wanted}:\n{browser.text()}")

    def expect_chain(self, *filters: str) -> None:
        self.eventually(lambda: self.daemon.stream("door")["filters"], list(filters))

    def expect_areas(self, *areas: Sequence[float]) -> None:
        """Of the first filter, to two places."""
        def read() -> list[list[float]]:
            text = self.daemon.stream("door")["chain"][0]["values"].get("polygon", "")
            return [[round(float(number), 2) for number in area.split(",")] for area in text.split(";") if area]
        self.eventually(read, list(areas))

    def draw(self) -> WebElement:
        browser.press("Draw mask")
        browser.find(".stage .showing")
        return browser.find(".outlines")
