# SPDX-License-Identifier: GPL-2.0
"""usage: same-hits.py OUTER INNER

Compares two recordings of the same tracepoints, of which INNER was made while OUTER ran. Each is
given as NAME.text from perf script and NAME.json from profring-read. Prints the events compared.
"""
import collections
import json
import re
import sys

MARGIN = 0.15


def from_text(line):
    tid, cpu, time, rest = re.match(r" *(\S+) +\[(\d+)\] +([\d.]+): +(.*)", line).groups()
    return float(time), (rest.split()[1].rstrip(":"), cpu, rest)


def from_json(line):
    record = json.loads(line)
    assert record["type"] == "SAMPLE", line
    fields = json.dumps(record["fields"])
    return record["time"] / 1e9, (record["event"], record["cpu"], record.get("period"), fields)


def require_within(hits, others, message):
    missing = collections.Counter(hits) - collections.Counter(hit for _, hit in others)
    if missing:
        sys.exit(f"{message}: {sum(missing.values())}, such as {list(missing)[:10]}")


for suffix, parse in (".text", from_text), (".json", from_json):
    outer, inner = ([parse(line) for line in open(name + suffix)] for name in sys.argv[1:])
    start, end = min(inner)[0] + MARGIN, max(inner)[0] - MARGIN
    require_within([hit for _, hit in inner], outer, "hits that perf lacks")
    require_within([hit for time, hit in outer if start < time < end], inner, "hits that we lack")
print("\n".join(sorted({hit[0] for _, hit in inner})))
