"""What findings about digits and sequences say of themselves."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from deciban.core.errors import listed
from deciban.core.phrases import amount_text, counted, db_text, share_text
from deciban.core.units import DB_PER_NAT
from deciban.forensics.digits.leads import Lead
from deciban.forensics.finding import FLAG_DB, Finding
from deciban.forensics.ranking import Ranking

if TYPE_CHECKING:
    from deciban.forensics.digits.finding import DigitFinding
    from deciban.forensics.digits.sample import DigitSample
    from deciban.forensics.sequences.finding import SequenceFinding
    from deciban.forensics.sequences.patterns import PatternTable

_SUGGESTIVE_DB = 3.0
# By the view of a finding, what each of its theories says of the data.
_MEANINGS = {
    "digits": {
        "chance": "The digits are as chance would leave them. That does not show the numbers are "
        "true.",
        "limit": "Amounts pile up just under a limit, as they do when purchases are split or "
        "trimmed to avoid approval. That is a reason to check the records, not proof of fraud.",
        "piles": "Amounts pile up in ranges with sharp edges. Tariffs can do that too, so find the "
        "cause before drawing a conclusion.",
        "repeated": "One amount is paid over and over. Check whether it is a real price or fee.",
        "invented": "The digits lean the way of numbers that people make up. That is a reason to "
        "check the records, not proof of fraud.",
        "favourite": "One digit or pair is in excess. A limit, a tariff or a habit can do that, so "
        "find the cause before drawing a conclusion.",
        "rounded": "The values heap on round or price endings, or on those that ratios and "
        "converted units give. That is no accusation.",
        "other": "The digits depart from chance in none of the named ways. Formulas and clusters "
        "of like values do that, so look for a plain cause first.",
    },
    "sequence": {
        "chance": "None of the habits that people and faulty devices show is here.",
        "biased": "Some symbols come more often than others.",
        "sticky": "A symbol follows itself too often: there is too little switching.",
        "alternating": "A symbol follows itself too seldom: there is too much switching.",
        "patterned": "A motif repeats.",
        "habitual": "The last few symbols help to predict the next.",
    },
    "patterns": {
        "chance": "The patterns are as evenly spread as chance would leave them.",
        "habitual": "Some patterns are favoured. That does not say by how many of the sources.",
    },
    "zenith": {
        "chance": "The simulated listeners seem to guess like coins.",
        "telepathy": "The simulated listeners seem to receive thoughts, though they cannot.",
        "habitual": "The simulated listeners think alike, whatever is sent.",
    },
}


def _in_full(amount: float) -> str:
    """An amount in full, with its cents if it has any."""
    return f"{amount:,.2f}" if amount % 1 and round(amount, 2) == amount else f"{amount:,.15g}"


def place_text(lead: Lead) -> str:
    """Where a lead lies: "4,900 to under 5,000", or "exactly 4,999"."""
    if lead.kind == "repeat":
        return f"exactly {_in_full(lead.low)}"
    return f"{_in_full(lead.low)} to under {_in_full(lead.high)}"


def look_at(leads: tuple[Lead, ...]) -> str:
    """The first lead, and how many more there are."""
    first, *others = leads
    return (
        f"Look at the {counted(first.rows, 'amount')} of {place_text(first)}: about "
        f"{first.excess_rows:,.0f} more than expected, worth {amount_text(first.excess_amount)}."
        + f" There {'are' if others[1:] else 'is'} {counted(len(others), 'more lead')}."
        * bool(others)
    )


def _ruled_out(finding: "DigitFinding") -> str:
    if (share := finding.ruled_out_share) is None:
        return "The values are too few or too lumpy to rule out a plant of any size."
    if finding.limit is not None and share * finding.size < 1:
        return f"No amounts lie just under {_in_full(finding.limit)}."
    if finding.limit is not None:
        plant = f"just under {_in_full(finding.limit)}"
    elif "piles" in finding.rule.names:
        plant = "in one amount, or in a range that starts within a fifth of its top"
    else:
        plant = f"all given the same {'pair' if finding.test.endswith('two') else 'digit'}"
    return (
        f"The data rule out a plant of more than {share_text(share)} of the values "
        f"({math.ceil(share * finding.size):,} rows) {plant}; a smaller one could hide."
    )


def _reading(finding: Finding) -> str:
    meanings = _MEANINGS[finding.view]
    weight = f"a weight of {db_text(finding.weight_db)} against chance"
    if finding.verdict is not None:
        return meanings[finding.verdict]
    if finding.weight_db >= FLAG_DB:
        rival = finding.best_rival
        return f"With {weight}, the best account is {rival}. {meanings[rival]}"
    if finding.weight_db >= _SUGGESTIVE_DB:
        return f"At {weight}, this is suggestive at most."
    return f"At {weight}, nothing stands out."


def summary(finding: Finding, standing: str) -> str:
    """What to look at, where the theories stand, and what that means."""
    said = f"{standing} {_reading(finding)}"
    if finding.view != "digits":
        return said
    digits = cast("DigitFinding", finding)
    if not digits.leads:
        return f"{said} {_ruled_out(digits)}" if digits.weight_db < FLAG_DB else said
    if digits.verdict is None and digits.weight_db < FLAG_DB:
        said = f"No verdict: the weight against chance is {db_text(digits.weight_db)}."
    doubt = (
        " Amounts alone cannot tell such a lump from an honest price, fee or tariff, so check the "
        "records."
    )
    return f"{look_at(digits.leads)}{doubt * (not digits.flagged)} {said}"


def reading_notes(sample: "DigitSample") -> Iterator[str]:
    """How the columns were read, and what was left out."""
    from deciban.forensics.digits.sample import left_out_text

    columns_by_note: dict[str, list[str]] = {}
    for column, note in sample.precision.items():
        columns_by_note.setdefault(note, []).append(column)
    yield from (f"{listed(columns)}: {note}." for note, columns in columns_by_note.items())
    if sample.left_out:
        yield f"Left out: {left_out_text(sample.left_out)}."


def _digit_caveats(finding: "DigitFinding") -> Iterator[str]:
    if finding.effective_size < finding.size / 2:
        yield (
            f"The digits of the {finding.size:,} values were weighed as those of "
            f"{finding.effective_size:,.0f} independent ones, as they repeat or crowd together."
        )
    for pile in (lead for lead in finding.leads if lead.kind == "pile"):
        ends = np.nextafter([-pile.high, -pile.low], 0)
        if 0 < (credits := int(np.ptp(finding.values.below(ends)))) < pile.rows:
            yield (
                f"Signs are ignored: {credits:,} of the {pile.rows:,} amounts of "
                f"{place_text(pile)} are negative, and add to its money."
            )
    if finding.flagged and finding.without_repeats and not finding.without_repeats.flagged:
        texts = listed(repeat.text for repeat in finding.repeats[:3])
        yield f"The departure rests on values that repeat, such as {texts}."
    if finding.sample.concentration == math.inf:
        yield "Against exact shares, any large honest file shows a departure. Judge by its size."


def _sequence_caveats(finding: "SequenceFinding") -> Iterator[str]:
    yield from finding.symbols.notes
    if finding.symbols.charge:
        yield (
            "The sequence is too short to show its whole alphabet, so each theory loses up to "
            f"{DB_PER_NAT * finding.symbols.charge:.1f} dB. State the alphabet to avoid that."
        )
    if not finding.flagged and finding.first_flagged_at is not None:
        yield (
            f"The weight stood at {db_text(finding.peak_weight_db)} on the way, and has fallen "
            "since. An early part may have come about differently."
        )


def caveats(finding: Finding) -> Iterator[str]:
    """Reasons for care about a finding."""
    if finding.view == "digits":
        return _digit_caveats(cast("DigitFinding", finding))
    if finding.view == "sequence":
        return _sequence_caveats(cast("SequenceFinding", finding))
    return iter(cast("PatternTable", finding).notes)


def ranking_summary(ranking: Ranking) -> str:
    """How many groups are flagged, beside how many luck would flag."""
    count, flagged = len(ranking.findings), len(ranking.flagged)
    sentence = (
        f"{flagged:,} of {count:,} ({flagged / count:.{int(count > 100)}%}) reach "
        f"{db_text(FLAG_DB, 0)}, where "
        f"luck alone would bring at most {count * 10 ** (-FLAG_DB / 10):,.2f} on average."
    )
    if not flagged or count == 1:
        return sentence
    return (
        f"{sentence} To stand out among {count:,} takes {db_text(ranking.standout_db)}, and that "
        f"is reached by {len(ranking.standouts):,}."
    )


def ranking_caveats(ranking: Ranking) -> Iterator[str]:
    """How the data were read, and which groups say nothing."""
    yield from ranking.notes if ranking.whole is None else reading_notes(ranking.whole)
    if small := len(ranking.too_small):
        yield (
            f"Ranked last, as fewer than {ranking.least_size} values say next to nothing: "
            f"{counted(small, 'group')}."
        )
    if ranking.refused:
        name, reason = next(iter(ranking.refused.items()))
        count = counted(len(ranking.refused), "group")
        yield f"{count} could not be weighed, such as {name}. {reason}"
