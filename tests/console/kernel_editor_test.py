"""The kernel editor in Chromium: what it overwrites and what it says. Also the repair of a stream."""

import signal
import unittest

from cameras import MediaServer
from case import paint, stream
from console_case import Console, browser
from selenium.webdriver.common.keys import Keys

KERNEL = "/api/kernels/paint"

# The next request of this method is made, or not, and the page hears of a network error either way.
LOSE = """
const [method, arrives] = arguments, plainFetch = fetch;
window.fetch = async (address, options) => {
    if (options.method !== method) return plainFetch(address, options);
    window.fetch = plainFetch;
    if (arrives) await plainFetch(address, options);
    throw new TypeError("Failed to fetch");
};
"""


def setUpModule() -> None:
    unittest.enterModuleContext(browser)


class Editor(Console):
    def edit(self, more: str = "") -> None:
        """Opens the kernel `paint`, which the config names by a relative path."""
        (self.folder / "state/kernels").mkdir(parents=True)
        self.write("state/kernels/paint.cl", paint())
        self.start(stream("door", filters=["state/kernels/paint.cl"]) + more, "#/kernels/paint")
        browser.find("button", "Apply to door")

    def apply(self, text: str) -> None:
        browser.paste("Kernel source", text)
        browser.keys(Keys.CONTROL, Keys.ENTER)

    def expect_status(self, text: str) -> None:
        self.eventually(lambda: browser.text(".heading [role=status]"), text)

    def saved(self) -> str:
        return self.daemon.must("GET", KERNEL).body.decode()

    def test_a_kernel_is_known_by_any_path_and_in_folders(self) -> None:
        (self.folder / "in").mkdir()
        self.edit('[folders.inbox]\nwatch = "in"\noutput = "out"\nfilters = ["./state/kernels/paint.cl"]\n')
        self.apply(paint(green=1))
        self.expect_status("Applied")
        self.expect_chain("state/kernels/paint.cl")
        browser.press("All kernels")
        browser.read("Runs on door, folder inbox")

    def test_another_browsers_text_is_replaced_only_on_request(self) -> None:
        self.edit()
        browser.paste("Kernel source", "// Mine.\n" + paint())
        self.daemon.must("PUT", KERNEL, paint(green=1).encode())
        browser.driver.refresh()  # The edits still began with the earlier text.
        browser.read("Mine", ".code")
        browser.press("Apply to door")
        browser.read("Someone else", "dialog")
        browser.press("Cancel")
        browser.read("Not applied", ".heading")
        self.assertEqual(self.saved(), paint(green=1))
        browser.press("Apply to door")
        browser.press("Replace")
        self.expect_status("Applied")
        self.assertIn("Mine", self.saved())

    def test_applied_is_said_only_of_the_text_in_the_editor(self) -> None:
        self.edit()
        for second_is_applied, status, saved in [(True, "Applied", paint()), (False, "Edited", paint(green=1))]:
            self.daemon.process.send_signal(signal.SIGSTOP)  # So that the second text comes while the first builds.
            try:
                self.apply(paint(green=1))
                self.expect_status("Building…")
                browser.paste("Kernel source", paint())
                if second_is_applied:
                    browser.keys(Keys.CONTROL, Keys.ENTER)
            finally:
                self.daemon.process.send_signal(signal.SIGCONT)
            browser.find("button:not([aria-busy])", "Apply to door")
            self.expect_status(status)
            self.assertEqual(self.saved(), saved)

    def test_after_a_lost_answer_the_page_finds_out_what_happened(self) -> None:
        self.edit()
        browser.run(LOSE, "PUT", False)
        self.apply(paint(green=1))
        browser.read("Not applied", ".heading")
        browser.run(LOSE, "PUT", True)
        browser.keys(Keys.CONTROL, Keys.ENTER)
        self.expect_status("Applied")
        self.assertEqual(self.saved(), paint(green=1))

    def test_warnings_and_a_missing_brace_show_in_the_editor(self) -> None:
        self.edit()
        self.apply(paint().replace("0.2 [", "0 ["))
        browser.read("the result is all black", ".problems .warning")
        self.expect_status("Applied")
        self.apply(paint().replace(" }", ""))
        browser.read("'}' is missing", ".line.wrong:nth-child(2)")
        self.assertNotIn("prelude", browser.text(".problems"))
        self.assertEqual(browser.all(".warning"), [])


class Repairs(Console):
    def test_a_chain_with_two_missing_files_is_repaired_one_filter_at_a_time(self) -> None:
        self.write("paint.cl", paint())
        self.start(stream("door", filters=["./one.cl", "./two.cl"]), "#/streams/door")
        browser.press("Remove one.cl")
        browser.press("Go ahead")  # A filter that cannot be read may be a mask.
        self.expect_chain("./two.cl")
        browser.read("two.cl", ".error")
        browser.read("The chain cannot run", ".stage")
        browser.press("Edit two.cl as text")
        browser.type("Filter", "./paint.cl", Keys.ENTER)
        browser.press("Go ahead")
        browser.see((51, 0, 0))

    def test_a_cameras_password_is_corrected_and_its_other_secrets_stay(self) -> None:
        server = self.enterContext(MediaServer(self.folder, password="right")).start()
        server.camera()
        address = server.url().replace("//", "//viewer:wrong@") + "?channel=2"
        self.start(stream("door", address), "#/streams/door")
        self.daemon.wait_state("door", "down")
        browser.press("Account")
        browser.type("User name", "viewer")
        browser.type("Password", "right", Keys.ENTER)
        browser.find(".stage .showing")
        self.assertIn("channel=2", (self.folder / "state/streams/door.json").read_text())
