"""The digits of some numbers: what was read, counts against chance, repeats and theories."""

import math
from collections.abc import Iterator

from deciban.core.errors import listed
from deciban.core.options import option
from deciban.core.phrases import amount_text, db_text, share_text, signed
from deciban.forensics.digits.finding import DigitFinding
from deciban.forensics.digits.leads import Lead
from deciban.views.blocks import Block, Grid, Heading, Paragraph
from deciban.views.describe.pattern_parts import against_expected, theory_table
from deciban.views.describe.reading import describe_reading
from deciban.views.sentences.forensic import place_text, reading_notes

_COINCIDENCES_NAMED = 3


def _lead_row(lead: Lead) -> list[str]:
    return [
        place_text(lead),
        f"{lead.rows:,}",
        f"{lead.expected_rows:,.0f}",
        f"{lead.excess_rows:,.0f}",
        amount_text(lead.excess_amount),
        "" if lead.weight_db is None else signed(lead.weight_db),
    ]


def _leads(finding: DigitFinding) -> list[Block]:
    if not finding.leads:
        return []
    header = ["look at", "rows", "expected", "excess rows", "excess amount", "weight dB"]
    # In Python it is a method, not a keyword.
    rows = option("rows", "OUT").replace("`rows='OUT'`", "`rows()`")
    return [
        Grid(header, list(map(_lead_row, finding.leads))),
        Paragraph(f"To get these rows, use {rows}.", "quiet"),
    ]


def _hints(finding: DigitFinding) -> Iterator[str]:
    """Other ways to read last digits that are mostly 0."""
    zeros = finding.tally[::10].sum()
    if not finding.test.startswith("last") or 2 * zeros <= finding.size:
        return
    if any("put back" in note for note in finding.precision.values()):
        yield f"If no zeros were lost, read each value as it is with {option('as_written', True)}."
    elif zeros == finding.size > 10:
        yield f"Every value ends in 0. For an earlier digit, lower {option('decimals')}."


def _reading(finding: DigitFinding) -> list[Block]:
    notes = [*reading_notes(finding.sample), *_hints(finding)]
    law = "even shares" if finding.test.startswith("last") else "Benford's law"
    if finding.sample.concentration is None and math.isfinite(finding.concentration):
        law += ", give or take price points and the lumps that these values show"
    elif math.isfinite(finding.concentration):
        law += f", give or take a Dirichlet of concentration {finding.concentration:,.10g}"
    notes.append(f"Chance expects {law}.")
    return [Paragraph(note, "quiet") for note in notes]


def _departure(finding: DigitFinding) -> list[Block]:
    sentences = [
        f"Size of the departure: {share_text(finding.departure)} of the digits would have to "
        f"change to match (luck alone gives about {share_text(finding.departure_by_luck)}). "
        f"Mean absolute deviation: {finding.mean_absolute_deviation:.4f}."
    ]
    sentences += [
        f"{name.capitalize()} pairs: {pair['observed']:,}, expected {pair['expected']:,.1f}."
        for name, pair in finding.pairs.items()
    ]
    if finding.excess:
        sentences.append(f"In excess: {listed(finding.excess)}.")
    return [Paragraph(sentence) for sentence in sentences]


def _repeats(finding: DigitFinding) -> list[Block]:
    repeats, without = finding.repeats, finding.without_repeats
    if not repeats:
        return [Paragraph("No value repeats.")]
    if without is None:
        named = "; ".join(f"{r.text} ({r.times:,} times)" for r in repeats[:_COINCIDENCES_NAMED])
        return [Paragraph(f"Values repeat, but no more than their neighbours allow: {named}.")]
    rows = [[repeat.text, f"{repeat.times:,}", f"{repeat.expected:,.0f}"] for repeat in repeats]
    outcome = f"verdict {without.verdict}" if without.verdict else f"{without.leader} leads"
    return [
        Grid(["repeated value", "times", "values near it"], rows, "r"),
        Paragraph(
            f"Without the repeats, {without.size:,} values weigh {db_text(without.weight_db)} "
            f"against chance: {outcome}."
        ),
    ]


def describe(finding: DigitFinding) -> list[Block]:
    """The blocks that show a digit test, with what to look at first."""
    return [
        Heading(f"{finding.scope.capitalize()} in {listed(finding.columns)}"),
        Paragraph(finding.summary, "headline"),
        *_leads(finding),
        *(Paragraph(caveat, "caveat") for caveat in finding.caveats),
        Heading("Theories"),
        *theory_table(finding),
        Heading("Digits"),
        *_reading(finding),
        *against_expected("digits", finding.counts, finding.expected),
        *_departure(finding),
        *_repeats(finding),
        *describe_reading(finding.reading),
    ]
