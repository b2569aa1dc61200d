"""Scoring sheets of answers: the same numbers as `Case`, on arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from deciban.core.arrays import Floats, Ints
from deciban.core.belief import evidence_db_of, leaders
from deciban.core.ledger import change_db
from deciban.core.stopping import NO_VERDICT
from deciban.core.threads import in_threads
from deciban.interview.eligibility import DECIDED, EXHAUSTED, IMPOSSIBLE, OPEN, eligibility_of
from deciban.interview.states import States
from deciban.model.model import Model
from deciban.model.rate_table import MISSING, RateTable
from deciban.scoring.encode import AnswerSheet
from deciban.scoring.lookup import Lookup

_BLOCK_CELLS = 130_000
_MOST_BLOCK_ROWS = 16_384
# Not a power of two, or a block's columns would all compete for the same lines of the cache.
_LEAST_BLOCK_ROWS = 2000
_FULL_SIZE = 2**18

# Lookup tables are kept for as long as their model, by the rough number of cases that they suit.
_PREPARED: WeakKeyDictionary[RateTable, dict[int, Lookup]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Scores:
    """For each case: positions of its verdict, status and leader (-1 for none), and its belief.

    `weights_db` has each question's weight for the leader, taken in the model's order.
    """

    verdict: Ints
    status: Ints
    leader: Ints
    leader_db: Floats
    posterior: Floats
    weights_db: Floats


def _answers_given(sheet: AnswerSheet) -> Floats:
    repeats = 0.0 if sheet.repeats is None else sheet.repeats.sum(axis=1)
    given = np.asarray((sheet.codes != MISSING).sum(axis=1, dtype=np.int16) + repeats, np.float64)
    if sheet.further:
        sheet.further.add_to(given, None)
    return given


class Kernel:
    """A model made ready to score about this many cases."""

    def __init__(self, model: Model, cases: int) -> None:
        self.model, table = model, model.table
        prepared, size = _PREPARED.setdefault(table, {}), min(cases, _FULL_SIZE).bit_length() // 3
        if size not in prepared:
            prepared[size] = Lookup.of(table.sizes, table.log_rates, 8**size)
        self._lookup = prepared[size]
        self._repeatable_rows = np.flatnonzero(table.repeatable[table.question_of_row])
        width = max(table.column_count, len(table.sizes) // 8)
        blocks = max(_BLOCK_CELLS // width // _LEAST_BLOCK_ROWS, 1)
        self._block_rows = min(blocks * _LEAST_BLOCK_ROWS, _MOST_BLOCK_ROWS)

    def _repeated(self, counts: Ints, rows: Ints) -> Floats:
        """The log likelihood of answers given so many times. Nought times a veto is nought."""
        log_rates = self.model.table.log_rates[rows]
        vetoes = np.isinf(log_rates)
        return np.where((counts > 0) @ vetoes, -np.inf, counts @ np.where(vetoes, 0, log_rates))

    def log_likelihood(self, sheet: AnswerSheet) -> Floats:
        """The sum of each column of the table over each case's answers."""
        sums = self._lookup.sums(sheet.codes)
        if sheet.repeats is not None:
            sums += self._repeated(sheet.repeats, self._repeatable_rows)
        if sheet.further:
            sheet.further.add_to(sums, sheet.further.replies.log_rates)
        return sums

    def log_posterior(self, sheet: AnswerSheet, sums: Floats | None = None) -> Floats:
        """The log posterior of each case. `sums` is its `log_likelihood`, if that is known."""
        sums = self.log_likelihood(sheet) if sums is None else sums
        return self.model.log_posterior(sums, self._asked(sheet))

    def _asked(self, sheet: AnswerSheet) -> Floats | float:
        """Only a committee's weights depend on the count, which costs a pass over the answers."""
        return _answers_given(sheet) if self.model.committee else 0

    def blocks(self, cases: int) -> list[slice]:
        """Runs of cases whose arrays fit the processor's cache."""
        return [slice(at, at + self._block_rows) for at in range(0, cases, self._block_rows)]

    def _as_cases(self, sheet: AnswerSheet, sums: Floats) -> States:
        table, answered = self.model.table, sheet.codes != MISSING
        given = np.zeros((len(sheet), len(table.is_answer)), dtype=np.bool_)
        cells = np.nonzero(answered)
        given[cells[0], table.starts[cells[1]] + sheet.codes[cells]] = True
        asked, costs = np.zeros((2, len(sheet)))
        if sheet.repeats is not None:
            given[:, self._repeatable_rows] = sheet.repeats > 0
            costs += sheet.repeats @ table.row_costs[self._repeatable_rows]
        if sheet.further:
            cases, replies = sheet.further.listed()
            given[cases, sheet.further.replies.rows[replies]] = True
            sheet.further.add_to(costs, table.row_costs[sheet.further.replies.rows])
        if self.model.max_questions is not None or self.model.max_cost is not None:
            asked, costs = _answers_given(sheet), costs + answered @ table.costs
        return States(self.model, sums, given, asked, costs)

    def _undecided_status(self, sheet: AnswerSheet, sums: Floats, which: Ints) -> Ints | int:
        model, table = self.model, self.model.table
        if not len(self._repeatable_rows) and sheet.codes.min() > MISSING:
            return EXHAUSTED  # every question is answered
        has_budget = model.max_questions is not None or model.max_cost is not None
        has_rules = has_budget or table.has_vetoes or table.prerequisites
        if not (has_rules or len(self._repeatable_rows) or sheet.further):
            is_open = ((sheet.codes == MISSING) & model.useful_questions).any(axis=1)
            return np.where(is_open[which], OPEN, EXHAUSTED)
        return eligibility_of(self._as_cases(sheet[which], sums[which])).status

    def _evidence_path_db(self, sheet: AnswerSheet, leader: Ints) -> Iterator[Floats]:
        table, cases = self.model.table, np.arange(len(sheet))
        sums, asked = np.zeros((len(sheet), table.column_count), order="F"), np.zeros(len(sheet))
        yield self.model.rule.prior_db[leader]
        for question, codes in enumerate(sheet.codes.T):
            rows = np.where(
                codes == MISSING, table.skip_row(question), table.starts[question] + codes
            )
            sums += table.log_rates_or_skip[rows]
            asked += table.is_answer[rows]
            if sheet.repeats is not None and table.repeatable[question]:
                own = table.question_of_row[self._repeatable_rows] == question
                sums += self._repeated(sheet.repeats[:, own], self._repeatable_rows[own])
                asked += sheet.repeats[:, own].sum(axis=1)
            if sheet.further:
                sheet.further.add_to(sums, sheet.further.replies.log_rates, question)
                sheet.further.add_to(asked, None, question)
            yield evidence_db_of(self.model.log_posterior(sums, asked))[cases, leader]

    def score(self, sheet: AnswerSheet, weights: bool = False) -> Scores:
        """Score every case."""
        model, count = self.model, len(sheet)
        scores = Scores(
            verdict=np.empty(count, dtype=np.int16),
            status=np.full(count, DECIDED, dtype=np.int8),
            leader=np.empty(count, dtype=np.int16),
            leader_db=np.empty(count),
            posterior=np.empty((count, len(model.kinds)), order="F"),
            weights_db=np.empty((count, len(model.questions) * weights), order="F"),
        )

        def score_block(rows: slice) -> None:
            block = sheet[rows]
            sums = self.log_likelihood(block)
            log_joint = model.log_joint(sums, self._asked(block))
            leader, leader_db = leaders(log_joint, scores.posterior[rows])
            verdict = model.rule.verdicts_from_leaders(log_joint, leader, leader_db)
            if len(undecided := np.flatnonzero(verdict == NO_VERDICT)):
                scores.status[rows][undecided] = self._undecided_status(block, sums, undecided)
            if weights:
                path_db = np.array(list(self._evidence_path_db(block, leader)))
                scores.weights_db[rows] = change_db(path_db[:-1], path_db[1:]).T
            if model.table.has_vetoes:
                impossible = leader_db == -np.inf
                scores.status[rows][impossible], leader[impossible] = IMPOSSIBLE, -1
            scores.verdict[rows], scores.leader[rows] = verdict, leader
            scores.leader_db[rows] = leader_db

        in_threads(score_block, self.blocks(count), sheet.codes.size)
        return scores
