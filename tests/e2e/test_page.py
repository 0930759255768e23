"""The HTML pages, driven in headless Chromium."""
import json
import os
import re
import shutil
import sys
from pathlib import Path

import netCDF4
import numpy
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select

from support import BUILD, ROOT, readscope, record, report, run

MAKE_TRACE = BUILD / "scripts" / "benchmarks" / "programs" / "make_trace"
HOSTILE = "<img src=x onerror=\"document.title='hacked'\"><!--<script>&amp;"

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


@pytest.fixture(scope="module")
def browser():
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
        self.settle()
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
        ActionChains(self.browser, 0).move_to_element_with_offset(target, x, y).perform()
        self.settle()
        facts = dict(zip(*([cell.text for cell in self.all(f"#tooltip {tag}")]
                           for tag in ("dt", "dd"))))
        return self.find("#tooltip strong").text, facts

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


def test_a_netcdf_trace_zooms_and_names_what_is_hovered(browser):
    page = Page(browser, "report", netcdf_trace())
    assert not re.search(r"(src|href)=\"(?!data:)|@import|url\(", page.html.split("<main>")[0])
    text = page.find("main").text
    for part in ["Coverage", "Read sizes", "chunks of /heat are too small", "cache_type="]:
        assert part in text

    colour = page.show_only("structure", "chunk")
    title, facts = page.hover(*page.spot(colour))
    assert (title, facts["object"], facts["structure"], facts["phase"]) == (
        "1 read, 3.91 KiB", "/heat", "chunk", "maps")
    assert "libhdf5" in facts["site"] or "H5" in facts["site"]

    whole, canvas = page.find(".status").text, page.find(".plot canvas")
    origin = ScrollOrigin.from_element(canvas, *page.spot(colour))
    ActionChains(browser, 0).scroll_from_origin(origin, 0, -200).perform()
    assert page.spot(colour) and page.find(".status").text != whole
    assert page.hover(*page.spot(colour))[1]["object"] == "/heat"
    page.find(".reset").click()
    page.settle()
    assert page.find(".status").text == whole

    ActionChains(browser, 0).move_to_element(canvas).click_and_hold().move_by_offset(
        80, 40).release().perform()
    page.settle()
    assert page.find(".status").text != whole
    canvas.send_keys("0")
    page.settle()
    assert page.find(".status").text == whole

    light = page.find("body").value_of_css_property("background-color")
    page.use_scheme("dark")
    assert page.spot(colour)
    assert page.find("body").value_of_css_property("background-color") != light


def test_names_stay_text(browser):
    trace = netcdf_trace(f"{HOSTILE}.nc", f"v{HOSTILE}", phase=f"</script>{HOSTILE}")
    page = Page(browser, "report", trace)
    _, facts = page.hover(*page.spot(page.show_only("structure", "chunk")))
    assert (facts["object"], facts["phase"]) == (f"/v{HOSTILE}", f"</script>{HOSTILE}")
    assert page.find(".strips button").text == f"{HOSTILE}.nc"
    assert page.all("img") == [] and len(page.all("script")) == 2 and browser.title != "hacked"


def test_the_strip_tells_unread_from_read_and_read_again(browser, data):
    code = f"import os; f = os.open('{data}', 0); os.pread(f, 600000, 0); os.pread(f, 300000, 0)"
    page = Page(browser, "report", record(sys.executable, "-c", code))
    width = page.find(".strips canvas").size["width"]
    seen = [page.hover(x, 0, ".strips canvas")[1] for x in (-width // 3, 0, width // 3)]
    assert [[key for key, size in facts.items() if size != "0 B"] for facts in seen] == [
        ["read", "read again"], ["read"], ["unread"]]


@pytest.mark.parametrize("kind, count", [("scattered", 10_000_000), ("loads", 300_000)])
def test_a_large_trace_makes_a_small_page_that_counts_every_access(browser, kind, count):
    run(MAKE_TRACE, "big.trace", kind, count, 4, 2)
    page = Page(browser, "report", "big.trace")
    assert len(page.html.encode()) < 10_000_000
    files, total = page.data()["runs"][0]["files"], report("big.trace")["total"]
    assert sum(sum(file["marks"][4::11]) for file in files) == total["reads"] + total["loads"]
    assert sum(sum(file["marks"][5::11]) for file in files) == (
        total["read_bytes"] + total["load_bytes"])
    assert "bytes" in page.hover(*page.spot("--series-1"))[1]


def test_a_run_that_read_nothing_has_a_page(browser):
    assert Page(browser, "report", record("true")).find(".status").text == "No file was read."


def test_diff_shows_before_and_after(browser):
    page = Page(browser, "diff", netcdf_trace(rows_in_chunk=500), netcdf_trace(rows_in_chunk=10))
    assert [title.text for title in page.all(".chart h2")] == ["Before", "After"]
    rows = [row.text for row in page.all("tbody tr")]
    assert any("/heat" in row and " reads " in row for row in rows)
    assert any(row.startswith("phase maps reads") for row in rows)


def test_stages_and_power_share_the_clock(browser, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    loop = [sys.executable, ROOT / "examples" / "inference_loop.py"]
    run(*loop, "prepare")
    trace = record(*loop, "run", flags=["--spyre", "metrics.%BUSID"])
    page = Page(browser, "report", trace, "--ib-trace", "loop.log")
    recorded = page.data()["runs"][0]
    assert recorded["tracks"] and recorded["counters"]
    canvas = page.find(".plot canvas").size
    title, facts = page.hover(canvas["width"] // 3, canvas["height"] // 2 - 10)
    assert ": " in title and "peak" in facts
