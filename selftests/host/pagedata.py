# SPDX-License-Identifier: GPL-2.0
"""The counts in an HTML report, read without a browser. output/page/trees.c has the format."""

import json
import re


def script(html, name):
    return re.search(f'<script id="{name}"[^>]*>(.*?)</script>', html, re.S)[1]


def page_facts(html):
    return json.loads(script(html, "facts"))


def numbers(text):
    value = shift = 0
    for digit in (ord(character) - 63 for character in text):
        value, shift = value | (digit & 31) << shift, shift + 5
        if not digit & 32:
            yield value
            value = shift = 0


def read_slices(take, even_period):
    samples = period = 0
    for _ in range(take()):
        if not take():
            take()
        count = take()
        samples, period = samples + count, period + (even_period * count or take())
    return samples, period


def read_tree(take, facts):
    """Yields each node that has samples of its own: its functions from the root down, and those."""
    size, _, even_period = take(), take(), take()
    paths = []
    for node in range(size):
        back, what = take(), take()
        function = facts["functions"][what if back else facts["now"]["tasks"][what][0]]
        paths.append((*(paths[node - back] if back else ()), function))
        samples, period = read_slices(take, even_period)
        if samples:
            yield paths[node], samples, period


def add_up(html, key):
    facts, take, events = page_facts(html), numbers(script(html, "trees")).__next__, {}
    for event in facts["events"]:
        sums = events.setdefault(event["name"], {})
        for path, samples, period in read_tree(take, facts):
            before = sums.get(key(path), (0, 0))
            sums[key(path)] = (before[0] + samples, before[1] + period)
    return events


def page_stacks(html):
    """{event: {(comm, outermost, ..., innermost): (samples, period)}}"""
    return add_up(html, lambda path: tuple(name for name, *_ in path))


def page_self(html):
    """{event: {function: (samples, period)}}, as the page's Self column has it."""
    return add_up(html, lambda path: [name for name, _, _, inlined in path if not inlined][-1])
