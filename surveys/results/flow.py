"""Participant flow, and drop-out by condition."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np
from scipy.special import chdtrc

from analysis.output import Column, Section, Table
from analysis.output.table import COUNT, SHARE
from analysis.wording import p_clause
from surveys.results.roster import COUNTED, DROPPED_OUT, EXCLUDED, UNDER_WAY, Entry

MIN_EXPECTED = 5  # The usual condition for the chi-square approximation.


def flow_section(entries: Sequence[Entry]) -> Section:
    outcomes = Counter(entry.outcome for entry in entries)
    counted = outcomes.pop(COUNTED, 0)
    excluded = outcomes.pop(EXCLUDED, 0)
    reasons = Counter(entry.exclusion for entry in entries if entry.outcome == EXCLUDED)
    flags = Counter(flag for entry in entries if entry.counts for flag in entry.flags)
    steps = [
        ("Consented", len(entries)),
        *((outcome.capitalize(), count) for outcome, count in outcomes.most_common()),
        ("Completed", counted + excluded),
        *((f"Excluded: {reason}", count) for reason, count in reasons.most_common()),
        ("Counted in the results", counted),
        *((f"Counted, though flagged for {flag}", count) for flag, count in flags.most_common()),
    ]
    columns = [Column("Step"), Column("Participants", COUNT), Column("Share", SHARE)]
    flow = Table("Participant flow", columns, [(step, count, count / len(entries)) for step, count in steps])
    return Section("Participants", tables=[flow, _drop_out(entries)])


def _drop_out(entries: Sequence[Entry]) -> Table:
    rows, ends = [], []
    for condition in sorted({entry.condition for entry in entries}):
        own = [entry for entry in entries if entry.condition == condition]
        outcomes = Counter(entry.outcome for entry in own)
        dropped, ended = outcomes[DROPPED_OUT], len(own) - outcomes[UNDER_WAY]
        minutes = [entry.minutes for entry in own if entry.counts and entry.minutes is not None]
        rate, duration = dropped / ended if ended else None, median(minutes) if minutes else None
        rows.append((condition or "Everyone", len(own), dropped, rate, outcomes[EXCLUDED], outcomes[COUNTED], duration))
        ends.append((dropped, ended - dropped))
    columns = [
        Column("Condition"),
        Column("Consented", COUNT),
        Column("Dropped out", COUNT),
        Column("Drop-out rate", SHARE),
        Column("Excluded", COUNT),
        Column("Counted", COUNT),
        Column("Median minutes", "{:.1f}".format),
    ]
    return Table("Drop-out by condition", columns, rows, f"The rate leaves out those under way.{_compare(ends)}")


def _compare(ends: list[tuple[int, int]]) -> str:
    """Unequal drop-out undoes the randomisation, so it gets a test."""
    observed = np.array(ends)
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / max(1, observed.sum())
    if len(ends) < 2 or expected.min() < MIN_EXPECTED:
        return ""
    chi2, df = np.sum((observed - expected) ** 2 / expected), len(ends) - 1
    return f" Difference between conditions: chi-square({df}) = {chi2:.2f}, {p_clause(chdtrc(df, chi2))}."
