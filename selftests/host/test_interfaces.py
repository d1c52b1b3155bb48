# SPDX-License-Identifier: GPL-2.0
"""The layouts, symbols, flags and JSON members that the manual has shown still hold."""

import interfaces


def test_nothing_that_others_rely_on_has_gone_or_changed():
    promised = interfaces.baseline()
    kinds = {line.split()[0] for line in promised}
    assert kinds >= {"struct", "constant", "call", "symbol", "flag", "json"}
    facts = interfaces.facts()
    # A value that has become optional may still be given as the next word.
    facts |= {fact.replace("[VALUE]", "VALUE") for fact in facts if "--annotate" in fact}
    broken = sorted(promised - facts)
    assert not broken, "these no longer hold:\n" + "\n".join(broken)
