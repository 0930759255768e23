"""The HTML pages, driven in headless Chromium."""
import re
import sys
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select

from pages import Page, chromium, netcdf_trace
from support import BUILD, ROOT, record, report, run

MAKE_TRACE = BUILD / "scripts" / "benchmarks" / "programs" / "make_trace"
HOSTILE = "<img src=x onerror=\"document.title='hacked'\"><!--<script>&amp;"


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


def traced(code, *flags, trace="out.trace"):
    """Records a script in which read(NAME, LENGTH, OFFSET) makes one read of a file."""
    Path("job.py").write_text("""import os, time
def phase(name): os.access("/dev/null/readscope/" + name, 0)
def read(name, length, offset=0):
    os.makedirs(os.path.dirname("./" + name), exist_ok=True)
    file = os.open(name, os.O_CREAT)
    os.truncate(name, max(os.path.getsize(name), 400_000))
    os.pread(file, length, offset)
    os.close(file)
""" + code)
    return record(sys.executable, "job.py", flags=flags, trace=trace)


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
    ActionChains(browser, 0).key_down(Keys.CONTROL).scroll_from_origin(origin, 0, -200).key_up(
        Keys.CONTROL).perform()
    assert page.spot(colour) and page.find(".status").text != whole
    assert page.hover(*page.spot(colour))[1]["object"] == "/heat"
    page.find(".reset").click()
    page.settle()
    assert page.find(".status").text == whole

    page.drag(0, 0, 80, 40)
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

    before = page.text(".status").split()
    page.drag(0, canvas["height"] // 2 - 60, 100, -80)
    after = page.text(".status").split()
    assert after[1:3] != before[1:3] and after[4:6] == before[4:6]


def test_mouse_keys_and_touch_each_give_a_reads_details(browser):
    page = Page(browser, "report", traced("read('a', 5000, 90000); read('a', 7, 300000)",
                                          "--stacks"))
    _, facts = page.hover(*page.spot("--series-1"))
    assert "job.py:7" in facts["caller"] and re.fullmatch(r"[\d.]+ [nµm]?s", facts["duration"])
    ActionChains(browser, 0).click().perform()
    assert page.details() == facts and facts["bytes"] == "300,000 to 300,006"

    browser.refresh()
    page.find(".chart .legend button").send_keys(Keys.TAB)
    assert page.details()["bytes"] == "90,000 to 94,999"
    browser.switch_to.active_element.send_keys("n")
    assert page.details() == facts
    page.find(".strips button").send_keys(Keys.TAB)
    browser.switch_to.active_element.send_keys(Keys.END)
    assert "399,999" in page.text("#tooltip")

    with page.on_a_phone():
        x, y = page.spot("--series-1")
        page.tap(".plot canvas", x - 12, y + 12)
        assert page.details() == facts
        page.find(".previous").click()
        assert page.details()["bytes"] == "90,000 to 94,999"


def test_nothing_is_wider_than_a_phone(browser):
    before = netcdf_trace("long_name_" * 12 + ".nc", phase="phase" * 30)
    for command in (["report", before], ["diff", before, netcdf_trace(rows_in_chunk=500)]):
        page = Page(browser, *command)
        with page.on_a_phone():
            assert page.value("document.documentElement.scrollWidth") == 360
            assert page.find(".strips canvas").size["width"] > 300


def test_every_file_can_be_reached_and_namesakes_differ(browser):
    page = Page(browser, "report", traced(
        "for n in range(2600): read(f'part{n}/data', 3000 - n)\nread('x\\u202egnp.exe', 9999)"))
    assert page.texts(".strips button")[:3] == ["x\\u202egnp.exe", "part0/data", "part1/data"]
    assert "\u202e" not in page.value("document.querySelector('main').textContent")
    assert "The 101 least read files" in page.text(".status")
    page.find(".search").send_keys("part2000/")
    page.find(".next").click()
    assert page.text(".details strong") == "1 read, 1000 B"
    page.find(".more").click()
    page.all(".strips button")[70].click()
    assert Select(page.find(".file")).first_selected_option.text == "part69/data"


def test_sixty_phases_have_colours_and_the_legend_keeps_its_focus(browser):
    page = Page(browser, "report", traced(
        "for n in range(60): phase(f'p{n}'); read('a', 100, n * 1000)"))
    colours = page.value("[...document.querySelectorAll('.chart .swatch')]"
                         ".map(e => getComputedStyle(e).backgroundColor)")
    assert len(set(colours)) == 60
    entry = page.all(".chart .legend button")[59]
    entry.send_keys(Keys.ENTER)
    assert browser.switch_to.active_element == entry and len(page.all(".faded")) == 59
    assert entry.get_attribute("data-share") == "1.7%"
    page.find(".reset").click()
    page.find(".next").click()
    assert page.all(".faded") == [] and page.details()["phase"] == "p0"

    status = page.text(".status")
    origin = ScrollOrigin.from_element(page.find(".plot canvas"))
    ActionChains(browser, 0).scroll_by_amount(0, 100).pause(0.3).perform()
    scrolled = page.value("scrollY")
    ActionChains(browser, 0).scroll_from_origin(origin, 0, -60).pause(0.3).perform()
    assert page.value("scrollY") < scrolled and page.text(".status") == status


def test_phases_of_two_processes_have_a_lane_each(browser):
    page = Page(browser, "report", traced("""
phase('parent')
if not os.fork():
    phase('child'); read('a', 1); time.sleep(0.1); read('a', 1); os._exit(0)
os.wait()"""))
    top = -page.find(".plot canvas").size["height"] // 2
    assert {page.hover(0, top + y)[0] for y in (10, 30)} == {"parent", "child"}


def test_the_strip_colours_only_the_true_shares(browser):
    page = Page(browser, "report", traced("""
for at in range(0, 400_000, 1000): read('a', 60, at)
for _ in range(500): read('a', 8)"""))
    coloured = page.value("""(canvas => canvas.getContext('2d').getImageData(
        0, 0, canvas.width, canvas.height).data.filter((_, at) => at % 4 == 3)
        .reduce((sum, alpha) => sum + alpha / 255, 0) / canvas.width / canvas.height
        )(arguments[0])""", page.find(".strips canvas"))
    assert 0.05 < coloured < 0.08
    width = page.find(".strips canvas").size["width"]
    assert page.hover(1 - width // 2, 0, ".strips canvas")[1] == {
        "unread": "940 B", "read": "60 B", "read again": "8 B"}


def test_a_diff_keeps_counts_in_sight_and_both_charts_to_one_scale(browser):
    loop = "for n in range(30): read(f'f{n}', %d); [read('small', 1) for _ in range(%d)]\n"
    page = Page(browser, "diff", traced(loop % (1000, 1) + "read('old.h', 9)", trace="a.trace"),
                traced(loop % (9000, 2) + "read('new.h', 9); time.sleep(0.02); read('f0', 1)"))
    assert "--fold '*.h'" in page.text("header")
    rows = [row.text for row in page.all("tbody tr")]
    assert any(re.match("main small reads 30 60", row) for row in rows)
    assert not page.all("td.good") and "file is gone" in page.texts("td.warning")
    for act in (lambda: None, lambda: page.drag(0, 0, 60, 60), page.find(".zoom-out").click):
        act()
        first, second = page.texts(".status")
        assert first == second
    Select(page.find(".file")).select_by_visible_text("old.h")
    assert Select(page.all(".file")[1]).first_selected_option.text == "new.h"


def test_the_page_opens_on_its_findings_and_each_leads_to_its_reads(browser):
    page = Page(browser, "report", traced("""read('large', 400_000); read('a', 9, 300_000)
file = os.open('a', 0)
for at in range(20_000): os.pread(file, 4, 4 * at)""", "--stacks"))
    assert page.find("main > section").get_attribute("id") == "findings"
    assert "job.py:11" in page.text(".finding")
    page.find(".finding button").click()
    assert Select(page.find(".file")).first_selected_option.text == "a"
    assert "job.py:11" in page.details()["caller"]
    assert page.text(".finding h3") in page.text(".narrowing")
    page.find(".narrowing button").click()
    page.find(".next").click()
    assert page.text(".details strong") == "1 read, 9 B" and page.text(".narrowing") == ""
