"""The charts of digits, sequences and patterns."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from deciban.core.phrases import counted, db_text
from deciban.forensics.digits.finding import DigitFinding
from deciban.forensics.digits.magnitudes import edges_around
from deciban.forensics.finding import FLAG_DB, Finding
from deciban.forensics.ranking import Ranking
from deciban.forensics.sequences.finding import SequenceFinding
from deciban.forensics.sequences.patterns import PatternTable
from deciban.views.charts.chart import Chart
from deciban.views.charts.evidence import evidence_path, weight_plot
from deciban.views.charts.palette import BLUE, ORANGE
from deciban.views.charts.plot import Axis, Plot
from deciban.views.charts.tallies import against_expected
from deciban.views.sentences.forensic import look_at, place_text

_MOST_GROUPS = 25


def _theories(finding: Finding) -> Chart:
    _, *rivals = finding.theory_weights_db.items()
    weights_db: Mapping[str, float] = dict(sorted(rivals, key=lambda rival: -rival[1]))
    return Chart(
        "theories",
        "Each theory against chance",
        "Bars to the right explain the data better than chance does. Mixed by their priors, the "
        f"theories weigh {db_text(finding.weight_db)}.",
        lambda width: weight_plot(width, weights_db, "weight over chance (dB)"),
    )


def _amounts(finding: DigitFinding) -> Chart:
    first = finding.leads[0]
    low, high = abs(first.low) / 2.5, abs(first.high) * 2
    edges = edges_around(low, high)
    edges = edges[(edges >= low) & (edges <= high)]
    rows = np.diff(finding.values.nearer_zero(edges))
    # Bins differ in width, so each is scaled to that of the first lead's.
    widths = np.diff(edges)
    width_there = widths[np.searchsorted(edges, abs(first.low), "right") - 1]
    heights = rows * width_there / widths
    marked = [
        any(start <= abs(x.low) < end or x.low <= start < x.high for x in finding.leads)
        for start, end in pairwise(edges)
    ]
    bars = [
        {
            "x": start, "x2": end, "y": 0, "y2": height, "colour": ORANGE if is_lead else BLUE,
            "tip": f"{start:,.6g} to under {end:,.6g}: {counted(count, 'row')}",
        }
        for (start, end), count, height, is_lead in zip(
            pairwise(edges.tolist()), rows.tolist(), heights.tolist(), marked, strict=True
        )
    ]  # fmt: skip

    def draw(width: int) -> Plot:
        up = Axis(0, 1.08 * heights.max(), f"rows for each {width_there:,.6g} of amount")
        plot = Plot(width, 220, Axis(edges[0], edges[-1], "amount", grid=False), up)
        plot.add("rect", bars)
        if first.limit:
            plot.marker(first.limit, f"limit of {first.limit:,.10g}")
        plot.legend([("to look at", ORANGE, "square"), ("other amounts", BLUE, "square")])
        return plot

    return Chart("amounts", f"The amounts around {place_text(first)}", look_at(finding.leads), draw)


def digit_charts(finding: DigitFinding) -> Iterator[Chart]:
    """The amounts around the first lead, the digits against their counts, and the theories."""
    if finding.leads and not finding.test.startswith("last"):
        yield _amounts(finding)
    scope = finding.scope[:1].upper() + finding.scope[1:]
    yield against_expected(finding.counts, finding.expected, scope, finding.excess)
    yield _theories(finding)


def sequence_charts(finding: SequenceFinding) -> Iterator[Chart]:
    """The evidence as the symbols came, the theories, and the counts."""
    paths_db = dict(zip(finding.rule.names, finding.ledger.path_db.T, strict=True))
    yield evidence_path(finding, finding.running_at, paths_db, "symbol")
    yield _theories(finding)
    yield against_expected(finding.counts, finding.expected, "Symbols")


def pattern_charts(table: PatternTable) -> Iterator[Chart]:
    """The patterns against their expected counts, and the theories."""
    yield against_expected(table.counts, table.expected, "Patterns")
    yield _theories(table)


def ranking_charts(ranking: Ranking) -> Iterator[Chart]:
    """The most suspect groups, beside the levels that flag one."""
    shown = ranking.foremost(_MOST_GROUPS)
    weights_db = {name: finding.suspicion_db for name, finding in shown}
    levels_db = {"flagged": FLAG_DB} | ({"stands out": ranking.standout_db} if shown[1:] else {})
    yield Chart(
        "ranking",
        f"The {len(shown)} most suspect"
        if len(shown) < len(ranking.findings)
        else "The most suspect first",
        ranking.summary,
        lambda width: weight_plot(width, weights_db, "suspicion (dB)", levels_db),
    )
