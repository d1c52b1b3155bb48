# SPDX-License-Identifier: GPL-2.0
"""The HTML page, driven by mouse and keyboard in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from stacks import HOSTILE, NAMED, Stacks, hostile, small, write_random

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys


class Page:
    def __init__(self, browser):
        self.browser = browser

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression="e.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return self.browser.execute_script(script, selector)

    def table(self, name):
        return self.each(f"#{name} tbody tr", "[...e.cells].map(cell => cell.textContent)")

    def frames(self):
        """Name, row, and width in percent."""
        place = "[e.textContent, e.offsetTop / ROW_HEIGHT, Math.round(parseFloat(e.style.width))]"
        return [tuple(frame) for frame in self.each(".frame", place)]

    def click(self, selector, text):
        self.each(selector, "e")[self.each(selector).index(text)].click()

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def status(self):
        return self.find("#frame-status").text


@pytest.fixture(scope="module")
def browser():
    from browser import start_browser

    if not shutil.which("chromium") or not shutil.which("chromedriver"):
        pytest.skip("chromium or chromedriver is not installed")
    with start_browser() as started:
        yield started


@pytest.fixture
def show(browser, report):
    def open_page(*flags):
        report(*NAMED, *flags, "--format", "html", "-o", "page.html")
        browser.get(Path("page.html").resolve().as_uri())
        return Page(browser)

    yield open_page
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_flame_graph_zooms_inverts_and_searches(show):
    small().write()
    page = show()
    top = [("all", 0, 100), ("app", 1, 100), ("main", 2, 100)]
    whole = [*top, ("draw", 3, 60), ("parse", 3, 40), ("alloc", 4, 15), ("alloc", 4, 30)]
    assert page.frames() == whole
    page.click(".frame", "parse")
    assert sorted(page.frames()) == sorted([*top, ("parse", 3, 100), ("alloc", 4, 75)])
    page.find("#unzoom").click()
    assert page.frames() == whole

    page.find("#search").send_keys("^(ALLOC|parse)")
    assert page.each(".frame.match") == ["parse", "alloc", "alloc"]
    assert page.find("#matched").text == "55.00% matched" and len(page.table("functions")) == 2

    page.find("#invert").click()
    assert page.frames()[1:6] == [
        ("alloc", 1, 45),
        ("draw", 1, 45),
        ("parse", 1, 10),
        ("parse", 2, 30),
        ("draw", 2, 15),
    ]


def test_flame_graph_opens_past_a_long_trunk_and_stays_there(show):
    trunk = [f"start{i}" for i in range(60)]
    Stacks().run([*trunk, "parse"], 5).run([*trunk, "draw"], 5).write()
    page = show()
    hidden = page.each("#flame", "e.scrollTop")
    page.find("#search").send_keys("draw")
    assert page.each("#flame", "e.scrollTop") == hidden != [0]


def test_table_sorts_and_shows_callers_and_callees(show):
    small().write()
    page = show()
    page.click("#functions th button", "Total")
    assert page.table("functions")[:2] == [
        ["0.00%", "100.00%", "main", "[JIT]"],
        ["45.00%", "60.00%", "draw", "[JIT]"],
    ]
    page.click("#functions th button", "Function")
    page.click("#functions th button", "Function")
    assert page.each("#functions td.name") == ["parse", "main", "draw", "alloc"]
    page.click("#functions td", "alloc")
    assert page.table("callers") == [["30.00%", "parse"], ["15.00%", "draw"]]
    page.click("#callers td", "draw")
    assert page.table("callees") == [["15.00%", "alloc"]]


def test_table_agrees_with_the_report_on_recursion(show, report):
    write_random(seed=6)
    event = report.json(*NAMED, "-s", "sym")["events"][0]
    assert {name: (own, total) for own, total, name, _ in show().table("functions")} == {
        row["sym"]: (f"{row['samples'] / 3:.2f}%", f"{row['children_samples'] / 3:.2f}%")
        for row in event["rows"]
    }


def test_timeline_selects_a_range_and_threads(show):
    data = Stacks()
    data.comm(data.pid, "helper", tid=8)
    data.run("early", 200).run("late", 150).run("aside", 50, period=5000, tid=8).write()
    page = show()
    assert page.each("#thread-lanes button") == ["app 7", "helper 8"]
    assert page.table("functions")[0][:3] == ["41.67%", "41.67%", "aside"]

    track = page.find("#thread-lanes svg")
    step = track.size["width"] // 10
    drag = webdriver.ActionChains(page.browser).move_to_element_with_offset(track, -4 * step, 0)
    drag.click_and_hold().move_by_offset(2 * step, 0).release().perform()
    assert page.each("#functions td.name") == ["early"] and ("early", 2, 100) in page.frames()
    page.find("#everything").click()
    page.click("#thread-lanes button", "helper 8")
    assert page.each("#functions td.name") == ["aside"]
    assert page.find("#selection").text.startswith("50 samples")


def test_producers_events_and_gaps_are_shown(show):
    data = small()
    blob = data.event("demo:blob", data.events[0].sample_type)
    data.lost(12, event=blob, time=data.time, cpu=1, span=(10**9 + 51000, 10**9 + 76000))
    data.run("driver emit", 4, event=blob).write()
    page = show()
    assert page.each("#event-lanes button") == ["cpu-clock", "demo:blob"]
    assert page.each(".gap", "[e.x.baseVal.value, e.textContent]") == [[97, "12 records lost"]]
    assert page.table("gaps") == [["demo:blob", "50 µs", "75 µs", "12", "1"]]
    assert "12 records were lost" in page.find("#notes").text
    page.click("#event-lanes button", "demo:blob")
    assert page.each("#functions td.name") == ["emit", "driver"]


def test_the_keyboard_reaches_everything(show):
    small().write()
    page = show()
    reached = set()
    for _ in range(18):
        page.press(Keys.TAB)
        reached.update(page.each(":focus", "e.closest('[id]').id"))
    assert {"event", "from", "to", "thread-lanes", "search", "flame", "functions"} <= reached

    page.find("#flame").send_keys(Keys.DOWN * 3, Keys.RIGHT)
    assert page.status() == "40.00% · 40 µs · parse · [JIT]"
    page.press(Keys.ENTER)
    assert ("parse", 3, 100) in page.frames() and page.table("callees") == [["30.00%", "alloc"]]
    page.press(Keys.ESCAPE, "i")
    assert ("alloc", 1, 45) in page.frames()
    page.press("/", "main")
    assert page.each("#functions td.name") == ["main"]
    page.find("#from").send_keys(Keys.END)
    assert page.find("#selection").text.startswith("1 samples")


def test_light_and_dark_follow_the_system_and_the_button(show, browser):
    small().write()
    colours = []
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        page = show()
        colours += page.each("body", "getComputedStyle(e).backgroundColor")
    page.press("t")
    assert colours[0] != colours[1]
    assert page.each("body", "getComputedStyle(e).backgroundColor") == colours[:1]


def test_hostile_names_stay_text(show):
    data = hostile()
    data.events[0].name = HOSTILE[0]
    data.lost(1)
    data.write()
    page = show()
    page.click(".frame", HOSTILE[0])
    assert set(HOSTILE[:5]) < set(page.each("#functions td.name"))
    assert page.each("img") == [] and len(page.each("script")) == 3
    assert page.browser.title == "profring"


def test_differential_flame_graph(show):
    Stacks().run("main parse", 400).run("main draw", 400).run("main idle", 200).write("old.data")
    new = Stacks(pid=9, comm="rebuilt", base=0x70000000)
    new.run("main idle", 205).run("main draw", 600).run("main parse", 195).write()
    page = show("--diff", "old.data")
    assert [page.each(f".frame.{verdict}") for verdict in ("rose", "fell", "noise")] == [
        ["draw"],
        ["parse"],
        ["all", "main", "idle"],
    ]
    assert page.table("functions")[0][:3] == ["+20.00", "40.00%", "60.00%"]
    page.find("#invert").click()
    assert page.each(".frame.rose") == ["draw", "main"]


def test_an_empty_recording_still_opens(show):
    Stacks().write()
    assert show().table("events")[0][:2] == ["cpu-clock", "0"]
