"""The mask editor in Chromium, and changes to a chain that someone else changes too."""

import unittest

from case import stream
from console_case import BLACK, CYAN, MASK, RED, Console, browser
from selenium.webdriver.common.keys import Keys

LEFT_HALF = [0, 0, 0.5, 0, 0.5, 1, 0, 1]
CORNER = [0.8, 0.8, 1, 0.8, 1, 1]
THEIRS = [0.7, 0.1, 0.9, 0.1, 0.8, 0.3]
FILTERS = "/api/streams/door/filters"


def setUpModule() -> None:
    unittest.enterModuleContext(browser)


def focused() -> str:
    return str(browser.run("return document.activeElement.ariaLabel"))


class Drawing(Console):
    def test_an_area_drawn_after_the_last_was_deleted_hides_what_it_was_drawn_on(self) -> None:
        # The pattern's first bar is red. Each of these filters brings it to another place.
        self.door(MASK)
        for geometry, (x, y) in [("flip", (0.92, 0.55)), ("rotate angle=180", (0.92, 0.45)),
                                 ("crop x=0 width=40", (0.4, 0.55))]:
            self.daemon.must("PUT", FILTERS, [geometry, "mask polygon=0,0,0.2,0,0.2,0.2,0,0.2"])
            browser.read(geometry.split()[0], ".step h3")
            canvas = self.draw()
            browser.drag(canvas, (0.1, 0.1))
            browser.press("Delete")
            browser.press("Uncover")
            self.expect_chain(geometry)
            self.eventually(lambda: browser.text(".step h3"), geometry.split()[0])
            browser.see(RED, (x, y))
            browser.drag(canvas, (x - 0.07, y - 0.1), (x, y), (x + 0.07, y + 0.1))
            browser.press("Done")
            browser.see(BLACK, (x, y))

    def test_done_keeps_a_polygon_that_is_not_closed(self) -> None:
        self.door(MASK)
        canvas = self.draw()
        for corner in zip(THEIRS[::2], THEIRS[1::2]):
            browser.drag(canvas, corner)
        browser.press("Done")
        self.expect_areas(LEFT_HALF, THEIRS)

    def test_a_finger_closes_a_polygon_and_moves_a_small_area_whole(self) -> None:
        self.door("mask polygon=0.1,0.1,0.16,0.1,0.16,0.18,0.1,0.18")
        browser.screen(360, 740, phone=True)
        canvas = self.draw()
        browser.drag(canvas, (0.14, 0.15), (0.2, 0.3), (0.34, 0.55), finger=True)
        moved = [0.3, 0.5, 0.36, 0.5, 0.36, 0.58, 0.3, 0.58]
        self.expect_areas(moved)
        for corner in [(0.6, 0.1), (0.9, 0.1), (0.8, 0.4), (0.64, 0.14)]:  # The last is 15 pixels from the first.
            browser.drag(canvas, corner, finger=True)
        self.expect_areas(moved, [0.6, 0.1, 0.9, 0.1, 0.8, 0.4])

    def test_tab_reaches_each_area_corner_and_edge_and_then_leaves(self) -> None:
        self.door("mask polygon=0.1,0.1,0.3,0.1,0.2,0.3;0.5,0.5,0.9,0.5,0.9,0.9")
        self.draw()
        stops = []
        for _ in range(14):
            browser.keys(Keys.TAB)
            stops.append(focused())
            if stops[-1] == "Corner 3 of area 1":
                browser.keys(Keys.SHIFT, Keys.ARROW_DOWN)
        self.assertEqual(stops, ["Area 1", "Area 2"] + [
            f"{part} {index} of area {area}" for area in (1, 2) for part in ("Corner", "Add a corner after corner")
            for index in (1, 2, 3)])
        browser.keys(Keys.TAB)
        self.assertEqual(browser.run("return document.activeElement.textContent"), "Add")
        self.expect_areas([0.1, 0.1, 0.3, 0.1, 0.2, 0.35], [0.5, 0.5, 0.9, 0.5, 0.9, 0.9])

    def test_a_kernel_that_hides_areas_is_a_mask_under_any_name(self) -> None:
        self.start(stream("door", filters=["flip"]) + stream("yard"), "#/streams/door")
        self.write("cover.cl", self.daemon.must("GET", "/api/filters/mask/source").body.decode())
        cover = MASK.replace("mask", "./cover.cl")
        self.daemon.must("POST", FILTERS, {"filter": cover})
        browser.read("cover.cl", ".steps")
        for button, question in [("Remove flip", "ahead of a mask"), ("Remove cover.cl", "Uncover")]:
            browser.press(button)
            browser.read(question, "dialog")
            browser.press("Cancel")
        browser.drag(self.draw(), (0.85, 0.4), (0.9, 0.5), (0.99, 0.7))
        browser.see(BLACK, (0.92, 0.55))
        self.assertEqual([text.split()[0] for text in self.daemon.stream("door")["filters"]], ["flip", "./cover.cl"])

        self.daemon.must("PUT", FILTERS, ["flip"])
        self.daemon.must("PUT", "/api/streams/yard", {"input": "stream:door", "filters": [cover]})
        browser.driver.refresh()
        browser.see(CYAN, (0.05, 0.2))
        browser.press("Remove flip")
        browser.read("ahead of a mask", "dialog")


class StaleChanges(Console):
    def test_an_area_that_someone_draws_during_a_question_stays(self) -> None:
        self.door(f"{MASK};0.8,0.8,1,0.8,1,1", "flip")
        browser.drag(self.draw(), (0.25, 0.5))
        browser.press("Delete")
        browser.read("Uncover", "dialog")
        self.daemon.must("PATCH", FILTERS + "/0", {"polygon": [LEFT_HALF, CORNER, THEIRS]})
        browser.press("Uncover")
        browser.read("changed meanwhile", ".toast")
        self.expect_areas(LEFT_HALF, CORNER, THEIRS)
        browser.press("Dismiss")
        self.eventually(lambda: len(browser.all(".outlines polygon")), 3)
        browser.press("Done")

        browser.press("Move flip up")
        browser.read("ahead of a mask", "dialog")
        self.daemon.must("PATCH", FILTERS + "/0", {"polygon": [THEIRS, LEFT_HALF]})
        browser.press("Change it")
        browser.read("changed meanwhile", ".toast")
        self.expect_areas(THEIRS, LEFT_HALF)

    def test_an_area_that_someone_draws_while_corners_are_typed_stays(self) -> None:
        self.door(MASK)
        browser.type("polygon", "0,0,1,0,1,0.05")
        self.daemon.must("PATCH", FILTERS + "/0", {"polygon": [LEFT_HALF, THEIRS], "cells": 3})
        self.eventually(lambda: browser.find("input", "cells").get_property("value"), "3")
        browser.keys(Keys.ENTER)
        browser.read("changed meanwhile", ".toast")
        self.expect_areas(LEFT_HALF, THEIRS)

    def test_the_pencil_edits_the_filter_that_it_was_opened_on_or_none(self) -> None:
        self.door("copy", "invert")
        browser.press("Edit invert as text")
        browser.type("Filter", "grayscale")
        self.daemon.must("PUT", FILTERS, ["copy", MASK, "invert"])
        browser.read("mask", ".steps")
        browser.press("Apply")
        browser.read("changed meanwhile", "dialog")
        self.expect_chain("copy", MASK, "invert")
        browser.press("Cancel")

        browser.press("Edit invert as text")
        self.daemon.must("PATCH", "/api/streams/door", {"fps": 10})  # Other settings are no obstacle.
        browser.type("Filter", "copy", Keys.ENTER)
        self.expect_chain("copy", MASK, "copy")

    def test_a_double_click_removes_one_filter(self) -> None:
        self.door("copy", "invert", "grayscale")
        box = browser.run("return arguments[0].getBoundingClientRect().toJSON()", browser.find("button", "Remove copy"))
        browser.click_at(box, 1)
        self.eventually(lambda: browser.text(".step h3"), "invert\ngrayscale")
        browser.click_at(box, 2)
        browser.press("Move grayscale up")  # Changes are made in order, so a second removal would come first.
        self.expect_chain("grayscale", "invert")
