"""Opens the HTML pages in headless Chromium, and uses them as a person would."""
import json
import os
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import netCDF4
import numpy
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.select import Select

from support import readscope, record

# The first pixel of this colour below the phase row, relative to the canvas's centre.
FIND_COLOUR = """
const [canvas, name] = arguments;
const probe = new OffscreenCanvas(1, 1).getContext('2d');
probe.fillStyle = getComputedStyle(canvas).getPropertyValue(name);
probe.fillRect(0, 0, 1, 1);
const wanted = new Uint32Array(probe.getImageData(0, 0, 1, 1).data.buffer)[0];
const {width, height} = canvas;
const copy = new OffscreenCanvas(width, height).getContext('2d');
copy.drawImage(canvas, 0, 0);
const pixels = new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer);
const at = pixels.indexOf(wanted, 22 * width);
return at < 0 ? null : [at % width - width / 2, at / width - height / 2];
"""


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "window-size=1366,900", *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


class Page:
    def __init__(self, browser, *arguments):
        self.browser = browser
        self.html = readscope(*arguments, "--format", "html").stdout
        Path("page.html").write_text(self.html)
        self.use_scheme("light")
        browser.get(Path("page.html").resolve().as_uri())
        self.settle()

    def use_scheme(self, scheme):
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def settle(self):
        self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        assert self.browser.get_log("browser") == []

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def spot(self, colour):
        self.value("arguments[0].scrollIntoView({block: 'center'})", self.find(".plot canvas"))
        found = self.browser.execute_script(FIND_COLOUR, self.find(".plot canvas"), colour)
        return found and (int(found[0]) + 1, int(found[1]) + 1)

    def show_only(self, key, name):
        Select(self.find(".colour-by")).select_by_visible_text(key)
        entry, = [entry for entry in self.all(".chart .legend button") if entry.text == name]
        colour = re.search(r"--[\w-]+", entry.get_attribute("innerHTML"))[0]
        entry.click()
        return colour

    def hover(self, x, y, selector=".plot canvas"):
        target = self.find(selector)
        self.value("arguments[0].scrollIntoView({block: 'center'})", target)
        ActionChains(self.browser, 0).move_to_element_with_offset(target, x, y).perform()
        self.settle()
        facts = dict(zip(*([cell.text for cell in self.all(f"#tooltip {tag}")]
                           for tag in ("dt", "dd"))))
        return self.find("#tooltip strong").text, facts

    def value(self, script, *arguments):
        self.settle()
        return self.browser.execute_script(f"return {script}", *arguments)

    def text(self, selector):
        self.settle()
        return self.find(selector).text

    def texts(self, selector):
        return self.value("[...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                          selector)

    def details(self):
        return dict(zip(self.texts(".details dt"), self.texts(".details dd")))

    def drag(self, x, y, across, down):
        ActionChains(self.browser, 0).move_to_element_with_offset(
            self.find(".plot canvas"), x, y).click_and_hold().move_by_offset(
            across, down).release().perform()

    def tap(self, selector, x, y):
        box = self.value("arguments[0].getBoundingClientRect()", self.find(selector))
        at = {"x": box["x"] + box["width"] / 2 + x, "y": box["y"] + box["height"] / 2 + y}
        for kind, points in ("touchStart", [at]), ("touchEnd", []):
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent",
                                         {"type": kind, "touchPoints": points})

    @contextmanager
    def on_a_phone(self):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True})
        self.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
        try:
            self.browser.refresh()
            yield
        finally:
            self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
            self.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})

    def data(self):
        return json.loads(self.find("#data").get_attribute("textContent"))


def netcdf_trace(name="grid.nc", variable="heat", rows_in_chunk=10, phase="maps"):
    with netCDF4.Dataset("made.nc", "w") as file:
        file.createDimension("row", 1000)
        file.createDimension("column", 100)
        file.createVariable(variable, "f4", ("row", "column"),
                            chunksizes=(rows_in_chunk, 100))[:] = numpy.ones((1000, 100))
    Path("made.nc").replace(name)
    code = ("import netCDF4, os, sys; file = netCDF4.Dataset(sys.argv[1]);"
            "os.access('/dev/null/readscope/' + sys.argv[3], 0); file[sys.argv[2]][:]")
    return record(sys.executable, "-c", code, name, variable, phase, flags=["--maps"],
                  trace=f"{rows_in_chunk}.trace")
