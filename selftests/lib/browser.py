# SPDX-License-Identifier: GPL-2.0
"""A test case that opens pages in headless Chromium."""

import os
import shutil
from pathlib import Path

from host_cli import RecordingCase
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--window-size=1280,1400"]


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium's sandbox refuses root.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class BrowserCase(RecordingCase):
    """A case fails if its page is too wide, or logs anything: an exception, or a refused load."""

    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])
        self.assertEqual(self.each("html", "e.scrollWidth - e.clientWidth"), [0])

    def open(self, *args, **kwargs):
        page = Path("page.html").absolute()
        page.write_text(self.perfledger(*args, "--format", "html", **kwargs).stdout)
        self.visit(page.as_uri())

    def visit(self, address):
        """Loads the page afresh, even if only the part after the # differs."""
        self.browser.get("about:blank")
        self.browser.get(address)

    def each(self, selector, expression="e.textContent"):
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector)

    def find(self, selector, text=None):
        found = self.browser.find_elements(By.CSS_SELECTOR, selector)
        return found[0 if text is None else self.each(selector).index(text)]

    def choose(self, name, choice):
        Select(self.find(f"select[name='{name}']")).select_by_visible_text(choice)

    def column(self, title, part="tbody"):
        """Returns the column with this title, from the first table that has it."""
        return self.browser.execute_script("""
            const [title, part] = arguments;
            const th = [...document.querySelectorAll("th")].find(e => e.textContent == title);

            return [...th.closest("table").querySelector(part).rows].map(
                row => row.cells[th.cellIndex].textContent);""", title, part)

    def tip(self, element, across=0.5):
        """The lines that appear with the pointer at this fraction of the element's width."""
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        webdriver.ActionChains(self.browser, duration=0).move_to_element_with_offset(
            element, int((across - 0.5) * element.rect["width"]), 0).perform()
        return self.each("#tip div")

    def drag(self, element, start, end):
        """Drags between two fractions of the element's width."""
        self.tip(element, start)
        webdriver.ActionChains(self.browser, duration=0).click_and_hold().move_by_offset(
            int((end - start) * element.rect["width"]), 0).release().perform()

    def press(self, *keys):
        """Types into the element that has the focus, and returns the lines of the tip."""
        self.browser.switch_to.active_element.send_keys(*keys)
        return self.each("#tip:not([hidden]) div")

    def table(self, heading):
        """The rows of a section's table and its footer, each as a list of (title, text)."""
        return self.browser.execute_script("""
            const [titles, ...rows] = [...[...document.querySelectorAll("h2")].find(
                e => e.textContent == arguments[0]).closest("section").querySelectorAll("tr")].map(
                row => [...row.cells].map(cell => cell.textContent));

            return rows.map(row => row.map((text, i) => [titles[i], text]));""", heading)

    def frames(self):
        """The flame graph's frames, as (name, percent of the width)."""
        return sorted(map(tuple, self.each(
            ".flame div:not(.current)", "[e.frame.name, Math.round(parseFloat(e.style.width))]")))
