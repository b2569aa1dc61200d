"""The live gauge of a terminal interview."""

from rich.console import Console
from rich.text import Text

from deciban.core.phrases import db_text, probability_text, signed
from deciban.interview.case import Case
from deciban.views.blocks import harmless
from deciban.views.terminal import AGAINST_COLOUR, FOR_COLOUR
from deciban.views.tracks import Track, tracks

_NAME_WIDTH = 30
_LONGEST_TRACK = 44


def _line(track: Track, room: int, console: Console) -> Text:
    line, marker = ("-", "O") if console.options.ascii_only else ("─", "●")
    width = max(10, min(_LONGEST_TRACK, room)) - 1
    before = round(track.position * width)
    parts = (line * before, FOR_COLOUR), (marker, "bold"), (line * (width - before), AGAINST_COLOUR)
    return Text.assemble("|", *parts, "|")


def gauge(case: Case, console: Console) -> Text:
    """Where the evidence stands: between two thresholds, or toward each front runner's own."""
    evidence_db, threshold_db, drawn = case.evidence_db, case.threshold_db, tracks(case)
    short = {name: harmless(name)[:_NAME_WIDTH] for name in evidence_db}
    if rival := drawn[0].rival:
        left, right = (
            f"{short[h]} at {db_text(threshold_db[h], 0)}" for h in (rival, drawn[0].name)
        )
        line = _line(drawn[0], console.width - len(left + right) - 5, console)
        lead_db = evidence_db[case.leader]
        now = f"{short[case.leader]}: {db_text(lead_db)}, {probability_text(lead_db)}"
        return Text.assemble(left, " ", line, " ", right, "\n", (now, "dim"))
    name_width = max(len(short[track.name]) for track in drawn)
    return Text("\n").join(
        Text.assemble(
            f"{short[track.name]:<{name_width}} ",
            _line(track, console.width - name_width - 42, console),
            f" {signed(evidence_db[track.name]):>6} of {db_text(threshold_db[track.name], 0)}",
            (f"  {probability_text(evidence_db[track.name])}", "dim"),
        )
        for track in drawn
    )


def step_line(case: Case, before: Case) -> str:
    """What the latest answer did, for the hypothesis that now leads."""
    answer, name = case.last_answer, case.focus
    assert answer is not None
    if answer.label is None:
        return f"     Skipped {answer.question}."
    total_db, before_db = case.evidence_db[name], before.evidence_db[name]
    weight_db = 0 if total_db == before_db else total_db - before_db
    return (
        f"{case.questions_asked:>3}. {answer.question} = {answer.label}: "
        f"{db_text(weight_db)} for {name}, now {db_text(total_db)}"
    )
