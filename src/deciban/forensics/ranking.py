"""Many groups or sequences, each weighed alone, with the most suspect first."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import polars as pl

from deciban.core.errors import DecibanError
from deciban.core.result import Result
from deciban.forensics.finding import FLAG_DB, Finding
from deciban.tables.account import Account

if TYPE_CHECKING:
    from deciban.forensics.digits.finding import DigitFinding
    from deciban.forensics.digits.sample import DigitSample


class Ranking(Result):
    """`findings` by name, in falling order of `suspicion_db`, and why any group was `refused`.

    `flagged` are those at 20 dB. `standouts` are those at `standout_db`, which any one among honest
    groups reaches at most 1% of the time. Those `too_small` to be cleared come last.
    """

    view = "ranking"

    def __init__(
        self,
        title: str,
        findings: Mapping[str, Finding],
        reading: Account | None,
        refused: Mapping[str, str] | None = None,
        notes: tuple[str, ...] = (),
        whole: "DigitSample | None" = None,
    ) -> None:
        from deciban.views.sentences.forensic import ranking_caveats, ranking_summary

        self.title, self.reading, self.refused, self.notes = title, reading, refused or {}, notes
        # For digits, all the groups' rows together; and few values say next to nothing.
        self.whole, self.least_size = whole, 30 if whole else 0
        small = {n for n, f in findings.items() if f.size < self.least_size and not f.flagged}
        names = sorted(findings, key=lambda name: (name in small, -findings[name].suspicion_db))
        self.findings = {name: findings[name] for name in names}
        self.too_small = tuple(name for name in names if name in small)
        self.flagged = tuple(name for name in names if findings[name].flagged)
        self.standout_db = FLAG_DB + 10 * math.log10(len(names))
        self.standouts = tuple(n for n in names if findings[n].suspicion_db >= self.standout_db)
        self.summary, self.caveats = ranking_summary(self), tuple(ranking_caveats(self))

    def foremost(self, most: int) -> list[tuple[str, Finding]]:
        """The first groups, without those that are too small unless there are no others."""
        large = len(self.findings) - len(self.too_small)
        return list(self.findings.items())[: min(most, large or most)]

    def verdict_against(self, expected: str | None) -> str | None:
        """One verdict for a script: any that is not the expected, else the one that all share."""
        verdicts = [finding.verdict for finding in self.findings.values()]
        shared = None if None in verdicts or self.refused else expected
        return next((verdict for verdict in verdicts if verdict not in (expected, None)), shared)

    def rows(self, digits: Sequence[str | int] | None = None) -> pl.DataFrame:
        """For digits: the rows to look at in each flagged group, or all with these digits."""
        if self.whole is None:
            raise DecibanError("Only a ranking of digits has rows behind it.")
        findings = cast("Mapping[str, DigitFinding]", self.findings).values()
        found = [f.rows(digits) for f in findings if f.flagged or digits is not None]
        return pl.concat(found or [self.whole.rows((), ())])

    def json_fields(self) -> dict[str, Any]:
        brief = (
            "size", "verdict", "status", "leader", "weight_db", "suspicion_db", "flagged",
            "posterior", "theory_weights_db", "counts", "leads",
        )  # fmt: skip
        groups = [
            {"name": name} | {key: getattr(finding, key) for key in brief if hasattr(finding, key)}
            for name, finding in self.findings.items()
        ]
        names = (
            "title", "summary", "flagged", "standout_db", "standouts", "too_small", "refused",
            "caveats", "reading",
        )  # fmt: skip
        first = next(iter(self.findings.values()))
        rule = {"prior_db": first.prior_db, "threshold_db": first.threshold_db}
        return {name: getattr(self, name) for name in names} | rule | {"groups": groups}

    def __repr__(self) -> str:
        return f"<Ranking: {self.summary}>"
