# SPDX-License-Identifier: GPL-2.0
"""The HTML page as a user sees and works it, with a real pointer and real keys."""

TAB, ENTER, ESCAPE, BACKSPACE, END = "\ue004", "\ue007", "\ue00c", "\ue003", "\ue010"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"
ROW_HEIGHT = 19

WATCH = """
    window.errors = [];
    window.addEventListener('error', ({ message }) => window.errors.push(message));
    return document.getElementById('selection').textContent;"""
LOCATE = """
    const [selector, text, across] = arguments;
    const found = [...document.querySelectorAll(selector)]
        .find((e) => text === null || e.textContent === text || e.title === text);
    found.scrollIntoView({ block: 'nearest' });
    const { left, top, width, height } = found.getBoundingClientRect();
    return [Math.round(left + width * across), Math.round(top + height / 2)];"""
# The page's own listener was added first, so it has drawn by the time that this one runs.
TRAVEL = """
    return new Promise((done) => {
        window.addEventListener('popstate', () => done(null), { once: true });
        arguments[0] ? history.go(arguments[0]) : location.assign(arguments[1]);
    });"""
PAINTED = """
    const [selector, down, shot] = arguments, lane = document.querySelector(selector);
    const { left, top, width, height } = lane.getBoundingClientRect();
    const image = Object.assign(new Image(), { src: `data:image/png;base64,${shot}` });
    const background = getComputedStyle(lane).backgroundColor.match(/\\d+/g);
    return image.decode().then(() => {
        const context = new OffscreenCanvas(image.width, image.height).getContext('2d');
        context.drawImage(image, 0, 0);
        const { data } = context.getImageData(left + 1, top + down * height, width - 2, 1);
        return [...Array(data.length / 4).keys()]
            .filter((x) => Math.abs(data[4 * x] - background[0]) > 100).map((x) => x / width);
    });"""
CLICK = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        browser.visit(url)
        self.watch()

    def watch(self):
        assert self.browser.run(WATCH), "the page's script did not finish"

    def reload(self):
        self.browser.command("Refresh")
        self.watch()

    def back(self, steps=1):
        self.browser.run(TRAVEL, -steps)

    def follow(self, fragment):
        self.browser.run(TRAVEL, 0, f"#{fragment}")

    def each(self, selector, expression="e.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return self.browser.run(script, selector)

    def text(self, selector):
        """What is there to see; nothing for an element that is hidden."""
        return self.each(selector, "e.checkVisibility() ? e.innerText : ''")[0].strip()

    def table(self, name):
        return self.each(f"#{name} tbody tr", "[...e.cells].map(cell => cell.textContent)")

    def functions(self):
        """Self and total by name."""
        return {row[-2]: tuple(row[:2]) for row in self.table("functions")}

    def lanes(self):
        return self.each("#thread-lanes .label")

    def frames(self):
        """Name, row, and width in percent."""
        row, width = f"e.offsetTop / {ROW_HEIGHT}", "Math.round(parseFloat(e.style.width))"
        return [tuple(each) for each in self.each(".frame", f"[e.textContent, {row}, {width}]")]

    def painted(self, selector, down=0.6):
        """Where a row of a lane's pixels is not its background, as shares of the lane's width."""
        shot = self.browser.command("TakeScreenshot", full=False)
        return self.browser.run(PAINTED, selector, down, shot)

    def move_to(self, selector, text=None, across=0.5):
        x, y = self.browser.run(LOCATE, selector, text, across)
        return {"type": "pointerMove", "x": x, "y": y, "duration": 0}

    def hover(self, *target):
        self.browser.act("pointer", [self.move_to(*target)])

    def click(self, selector, text=None, across=0.5, times=1):
        """Begins elsewhere, so that two calls are never taken for a double click."""
        move = self.move_to(selector, text, across)
        self.browser.act("pointer", [{**move, "x": 1, "y": 1}, *CLICK, move, *CLICK * times])

    def drag(self, start, end, selector="#event-lanes svg"):
        first, last = (self.move_to(selector, None, across) for across in (start, end))
        self.browser.act("pointer", [first, CLICK[0], last, CLICK[1]])

    def press(self, *keys):
        kinds = ("keyDown", "keyUp")
        self.browser.act("key", [{"type": k, "value": c} for c in "".join(keys) for k in kinds])

    def type(self, selector, *keys):
        self.each(selector, "e.focus()")
        self.press(*keys)
