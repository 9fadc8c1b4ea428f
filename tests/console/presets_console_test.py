"""Presets, spans and keyframes in the console's chain."""

import unittest

from console_case import BLACK, MASK, Console, browser
from selenium.webdriver.common.keys import Keys


def setUpModule() -> None:
    unittest.enterModuleContext(browser)


class Presets(Console):
    def test_a_preset_is_added_and_shown_and_keyframes_are_text(self) -> None:
        self.write("look.chain", MASK)
        timed = "vignette angle='0@0;40@1' to=1:00:00"
        self.door(timed)
        browser.read("Acts only to 1:00:00.")
        self.assertEqual(browser.find("input", "angle").get_property("value"), "0@0;40@1")

        browser.press("Add filter")
        browser.type("Search the filters", "preset", Keys.ENTER)
        browser.press("Apply")
        self.expect_chain(timed, "@look.chain")
        browser.read(MASK)
        browser.see(BLACK, (0.25, 0.5))


if __name__ == "__main__":
    unittest.main()
