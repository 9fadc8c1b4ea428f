"""Drives the console in Chromium as a user does: by the names that things have on the page."""

import contextlib
import os
import shutil
from typing import Any, Sequence

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver
from selenium.webdriver.remote.webelement import WebElement
from serving import wait_for

Point = tuple[float, float]

# The browser talks to the daemon on loopback, and to nothing else.
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-pings", "--no-proxy-server",
         "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-breakpad",
         "--disable-domain-reliability", "--disable-dev-shm-usage", "--metrics-recording-only",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

FIND = """
const [selector, name] = arguments;
const scope = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document;
const nameOf = (e) => e.ariaLabel ?? (e.labels?.[0]?.firstElementChild ?? e.labels?.[0] ?? e).textContent;
return [...scope.querySelectorAll(selector)].filter((e) => e.checkVisibility() && [null, nameOf(e)].includes(name));
"""

PIXEL = """
const [canvas, x, y] = arguments;
return [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data];
"""


def program(name: str) -> str:
    if not (path := shutil.which(name)):
        raise RuntimeError(f"{name} is not on the PATH; ./dev test installs it")
    return path


class Browser(contextlib.AbstractContextManager["Browser"]):
    def __enter__(self) -> "Browser":
        options: Any = Options()  # Selenium's own annotations have gaps.
        options.binary_location = program("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):  # As root it starts no other way.
            options.add_argument(flag)
        self.driver: Any = WebDriver(service=Service(program("chromedriver")), options=options)
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.quit()

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def command(self, name: str, **parameters: object) -> Any:
        """Of the DevTools protocol."""
        return self.driver.execute_cdp_cmd(name, parameters)

    def screen(self, width: int, height: int, scheme: str = "light", phone: bool = False) -> None:
        self.command("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1,
                     mobile=phone)
        self.command("Emulation.setTouchEmulationEnabled", enabled=phone)
        self.command("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, port: int, token: str = "") -> None:
        self.driver.get(f"http://127.0.0.1:{port}/" + (token and f"#token={token}"))

    def go(self, fragment: str) -> None:
        self.run("location.hash = arguments[0]", fragment)

    def all(self, selector: str, name: str | None = None) -> list[WebElement]:
        """What can be seen now. While dialogs are open, only the uppermost counts."""
        return list(self.run(FIND, selector, name))

    def find(self, selector: str, name: str | None = None) -> WebElement:
        return wait_for(lambda: self.all(selector, name), f"{selector} named {name}")[0]

    def press(self, name: str) -> None:
        def click() -> bool:
            with contextlib.suppress(StaleElementReferenceException):  # The page has just redrawn it.
                self.find("button:not([aria-busy]), a", name).click()
                return True
            return False
        wait_for(click, name)

    def select(self, name: str) -> None:
        self.run("arguments[0].focus(); arguments[0].select()", self.find("input, textarea", name))

    def type(self, name: str, *keys: str) -> None:
        """Replaces a field's text."""
        self.select(name)
        self.keys(*keys)

    def paste(self, name: str, text: str) -> None:
        self.select(name)
        self.command("Input.insertText", text=text)

    def choose(self, name: str, option: str) -> None:
        menu = self.find("select", name)
        wait_for(lambda: menu.find_elements("xpath", f".//option[. = '{option}']"), option)[0].click()

    def text(self, selector: str = "body") -> str:
        return str(self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText).join('\\n')",
                            selector))

    def read(self, text: str, selector: str = "body") -> None:
        """Waits until the text shows."""
        try:
            wait_for(lambda: text in self.text(selector))
        except TimeoutError:
            raise AssertionError(f"{text!r} does not show in {selector}:\n{self.text()}") from None

    def pixel(self, at: Point = (0.5, 0.5)) -> Sequence[int]:
        """Red, green and blue, at a fraction of the first picture. Empty while there is none."""
        with contextlib.suppress(StaleElementReferenceException):
            for canvas in self.all(".showing canvas"):
                *colour, alpha = self.run(PIXEL, canvas, *at)
                return list(colour) if alpha else []
        return []

    def see(self, colour: Sequence[int], at: Point = (0.5, 0.5)) -> None:
        """Waits until the picture has this colour, as nearly as JPEG keeps it."""
        try:
            wait_for(lambda: (seen := self.pixel(at)) and max(abs(a - b) for a, b in zip(seen, colour)) <= 12)
        except TimeoutError:
            raise AssertionError(f"{at} is {self.pixel(at)}, not {colour}:\n{self.text()}") from None

    def drag(self, element: WebElement, *path: Point, finger: bool = False) -> None:
        """Presses at the first of these fractions of the element, and lets go at the last. One point is a click."""
        box = self.run("return arguments[0].getBoundingClientRect().toJSON()", element)
        first, *rest = [{"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]} for x, y in path]
        if finger:
            for kind, points in [("touchStart", [first]), *(("touchMove", [at]) for at in rest), ("touchEnd", [])]:
                self.command("Input.dispatchTouchEvent", type=kind, touchPoints=points)
            return
        for kind, at in [("Pressed", first), *(("Moved", at) for at in rest), ("Released", (rest or [first])[-1])]:
            self.command("Input.dispatchMouseEvent", type="mouse" + kind, button="left",
                         buttons=int(kind != "Released"), clickCount=int(kind != "Moved"), **at)

    def click_at(self, box: dict[str, float], count: int) -> None:
        """Clicks in the middle of a place, whatever is there now. A count of 2 is the second half of a double click."""
        for kind in ("mousePressed", "mouseReleased"):
            self.command("Input.dispatchMouseEvent", type=kind, button="left", clickCount=count,
                         x=box["x"] + box["width"] / 2, y=box["y"] + box["height"] / 2)

    def keys(self, *keys: str) -> None:
        """To whatever has the focus."""
        self.driver.switch_to.active_element.send_keys(*keys)

    def script_errors(self) -> list[str]:
        """Exceptions and breaches of the content security policy, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
