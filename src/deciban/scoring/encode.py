"""The answers of many cases as small integers, read from a table by name and by label."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from deciban.core.arrays import Bools, Floats, Ints
from deciban.core.errors import DecibanError, quoted
from deciban.core.labels import MISSING_WORDS, as_written, label_key
from deciban.core.numbers import unit_of_cuts
from deciban.core.options import option
from deciban.core.threads import in_threads
from deciban.interview.further_answers import FurtherAnswers
from deciban.model.model import Model
from deciban.model.question import Question
from deciban.model.rate_table import MISSING
from deciban.scoring.columns import question_columns as question_columns
from deciban.scoring.columns import with_a_column_each
from deciban.scoring.interview_tables import further_answers, has_later_trials
from deciban.tables.cells import MIXED, as_text
from deciban.tables.factorising import factorised
from deciban.tables.missing_codes import codes_among, refuse_codes
from deciban.tables.table import Table

Unknown = Literal["error", "skip"]
_UNKNOWN = -2
# So many values stay in the processor's cache.
_RUN_ROWS = 32_768
# A learned model may meet a new answer, but not in most of this many cells.
_FEWEST_TO_JUDGE = 10
# A table with this column came from interviews, so a blank in it means "not asked".
INTERVIEW_COLUMN = "deciban_interview"


@dataclass(frozen=True)
class AnswerSheet:
    """`codes` has a row for each case and a column for each question: an answer's position, or -1.

    `repeats`, from a long table, counts each answer of the repeatable questions instead.
    `further`, from a casebook's export, has the later trials and the unsure answers.
    `unknown` counts, by question, the answers that were not recognised and so were left out.
    """

    codes: Ints
    repeats: Ints | None = None
    unknown: Counter[str] = field(default_factory=Counter)
    further: FurtherAnswers | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, which: Any) -> "AnswerSheet":
        repeats = None if self.repeats is None else self.repeats[which]
        return AnswerSheet(self.codes[which], repeats, further=self.further and self.further[which])


def check_unknown(unknown: object) -> None:
    """Refuse a way of treating unknown answers that does not exist."""
    if unknown not in ("error", "skip"):
        raise DecibanError(f"unknown is 'error' or 'skip', not {quoted(unknown)}.")


def code_type(model: Model) -> type[np.signedinteger[Any]]:
    """The smallest integer that holds every answer's position."""
    return np.int8 if model.table.sizes.max() < 128 else np.int16


def _code_of(question: Question, table: Table, value: object, blank: int) -> int:
    if value is None or (key := label_key(value)) in table.stated_missing or not key:
        return blank
    has_decimal_comma = table.separator == ";" or table.reading.get("decimal") == ","
    for spelling in (value, str(value).replace(",", "."))[: 1 + has_decimal_comma]:
        try:
            position = question.position_of(spelling)
        except DecibanError:
            continue
        is_gap = key in MISSING_WORDS or key in question.missing
        if is_gap and (position is None or question.answers[position] == question.blank):
            return blank if table.is_missing(value) or key in question.missing else _UNKNOWN
        return MISSING if position is None else position
    return blank if table.is_missing(value) else _UNKNOWN


def _label_codes(question: Question, table: Table, cells: pl.Series, blank: int, kind: Any) -> Ints:
    known: dict[Any, int] = {None: blank}
    if not table.stated_missing:
        known |= {answer: position for position, answer in enumerate(question.answers)}

    def codes_for(values: list[Any]) -> Ints:
        found = [known[v] if v in known else _code_of(question, table, v, blank) for v in values]
        return np.array(found, kind)

    values, codes = factorised(cells, codes_for)
    if not question.cuts:
        gaps = Counter({"": cells.null_count()})
        for value in (value for value in values if value not in known):
            is_gap = table.is_missing(value) or label_key(value) in question.missing
            if is_gap and _code_of(question, table, value, blank) == blank:
                gaps[as_written(value)] += int((as_text(cells) == str(value)).sum())
        table.log.note_missing(table, cells.name, gaps)
    if cells.dtype == MIXED and (rows := np.flatnonzero(codes == _UNKNOWN)).size:
        # A labelled value of SPSS or Stata may be declared by its code.
        by_code = factorised(cells.struct.field("number").gather(rows), codes_for)[1]
        codes[rows] = np.where(by_code == blank, _UNKNOWN, by_code)
    return codes


def _count_cuts_below(values: Floats, cuts: tuple[float, ...], out: Ints) -> None:
    """On many values, a pass for each cut is several times quicker than a search for each value."""
    if len(values) < _RUN_ROWS // 64 or len(cuts) > 64:
        out[:] = np.searchsorted(cuts, values, side="right")
        return
    out[:] = 0
    for first in range(0, len(values), _RUN_ROWS):
        run, counts = values[first : first + _RUN_ROWS], out[first : first + _RUN_ROWS]
        for cut in cuts:
            counts += (run >= cut).view(np.int8)


def _range_codes(
    question: Question, table: Table, column: str, blank: int, unknown: Unknown, out: Ints
) -> Bools:
    """Write the range of each measurement into `out`, and mark those that are out of range."""
    if question.missing:
        missing = [*table.reading.get("missing", ()), *question.missing]
        table = replace(table, reading={**table.reading, "missing": missing})
    found = table.quantities(column, question.unit or unit_of_cuts(question.cuts, None))
    values, (low, high) = found.values, question.range or (-np.inf, np.inf)
    _count_cuts_below(values, question.cuts, out)
    out[np.isnan(values)] = blank
    if (bounds := np.flatnonzero(found.sides)).size:
        spans_a_cut = out[bounds] != np.where(found.sides[bounds] < 0, 0, len(question.cuts))
        out[bounds[spans_a_cut]] = _UNKNOWN
    # A range may be given by its name, which can look like a bound or be any word.
    if (rows := np.flatnonzero(found.words | (out == _UNKNOWN))).size:
        names = as_text(table.frame[column].gather(rows))
        named = _label_codes(replace(question, cuts=()), table, names, blank, out.dtype)
        out[rows] = named
    is_outside: Bools = ((values < low) | (values > high)) & (found.sides == 0)
    out[is_outside] = _UNKNOWN
    if question.range is None and not table.has(INTERVIEW_COLUMN):
        # The cuts show the scale, even where there are few cases.
        beside_cuts = np.append(values, question.cuts)
        if unknown == "error":
            refuse_codes(table, column, beside_cuts)
        elif codes := codes_among(table, column, beside_cuts):
            out[is_code := np.isin(values, codes)] = MISSING
            table.log.tally(column, "far_out", int(is_code.sum()))
    return is_outside


def column_codes(
    question: Question,
    table: Table,
    column: str,
    unknown: Unknown,
    out: Ints,
    learned: bool = False,
) -> int:
    """Write each cell's code into `out`, and return how many answers were not recognised.

    For a `learned` question, a few new answers or measurements out of range are no error.
    """
    learned_blank = question.blank is not None and not table.has(INTERVIEW_COLUMN)
    blank = len(question.answers) - 1 if learned_blank else MISSING
    if question.cuts:
        is_outside = _range_codes(question, table, column, blank, unknown, out)
    else:
        out[:] = _label_codes(question, table, table.frame[column], blank, out.dtype)
    if out.min(initial=0) > _UNKNOWN:
        return 0
    unread = refused = out == _UNKNOWN
    count, outside = int(unread.sum()), int(is_outside.sum()) if question.cuts else 0
    is_most = count >= _FEWEST_TO_JUDGE and 2 * count > np.count_nonzero(out != blank)
    if learned and not is_most:
        refused = unread & ~is_outside if question.cuts else unread[:0]
    if unknown == "error" and refused.any():
        row = int(refused.argmax())
        cell = as_text(table.frame[column][row : row + 1])[0]
        problem = f"{quoted(cell)} is not an answer to {quoted(question.id)}, as the others are."
        try:
            question.position_of(cell)
        except DecibanError as error:
            problem = str(error)
        raise DecibanError(
            f"{table.place(column, row)}: {problem} To treat it as missing, use "
            f"{option('missing', [cell.strip()])} or {option('unknown', 'skip')}."
        )
    out[unread] = MISSING
    table.log.tally(column, "out_of_range", outside)
    return count - outside


def _drop_hidden(model: Model, table: Table, columns: Mapping[str, str], codes: Ints) -> None:
    """Forms export a value for a question that an earlier answer had hidden. Nobody gave it."""
    hidden: dict[str, Bools] = {}

    def is_hidden(name: str) -> Bools:
        if name not in hidden:
            hidden[name] = np.zeros(len(codes), dtype=np.bool_)
            for gate, answers in model.questions[name].requires.items():
                given = codes[:, model.table.position[gate]]
                opening = [model.questions[gate].answers.index(answer) for answer in answers]
                hidden[name] |= is_hidden(gate) | ((given != MISSING) & ~np.isin(given, opening))
        return hidden[name]

    gated = {name: is_hidden(name) for name in columns if model.questions[name].requires}
    for name, rows in gated.items():
        own = codes[:, model.table.position[name]]
        filled = table.frame[columns[name]].is_not_null().to_numpy() & (own != MISSING)
        table.log.tally(columns[name], "never_shown", int(np.count_nonzero(rows & filled)))
        own[rows] = MISSING


def read_answers(
    model: Model, table: Table, columns: Mapping[str, str], unknown: Unknown
) -> AnswerSheet:
    """The answers in a table that has a row for each case."""
    table.refuse_doubts(*columns.values())
    table, columns = with_a_column_each(table, columns)
    codes = np.full((table.height, len(model.questions)), MISSING, code_type(model), order="F")

    unread, further = Counter[str](), None

    def trial_codes(question: Question, table: Table, column: str) -> Ints:
        out: Ints = np.empty(table.height, code_type(model))
        unread[question.id] += column_codes(question, table, column, unknown, out)
        return out

    if table.has(INTERVIEW_COLUMN) or has_later_trials(model, table, columns):
        table, further = further_answers(model, table, columns, trial_codes)

    def read(name: str) -> int:
        question, out = model.questions[name], codes[:, model.table.position[name]]
        return column_codes(question, table, columns[name], unknown, out, model.is_learned)

    counts = in_threads(read, list(columns), codes.size)
    if not table.has(INTERVIEW_COLUMN):
        _drop_hidden(model, table, columns, codes)
    unread.update(dict(zip(columns, counts, strict=True)))
    return AnswerSheet(codes, unknown=+unread, further=further)


def read_positions(model: Model, array: NDArray[Any], unknown: Unknown) -> AnswerSheet:
    """The answers in an array of positions. Missing is -1, NaN, masked, or 255 in `uint8`."""
    sizes = model.table.sizes
    if array.ndim != 2 or array.shape[1] != len(sizes) or array.dtype.kind not in "iuf":
        raise DecibanError(
            "An array needs a column of answer positions (0, 1, ...) for each of the "
            f"{len(sizes):,} questions, not shape {array.shape} of {array.dtype}. For labels, use "
            "a data frame."
        )
    if type(array) is not np.ndarray and np.ma.isMaskedArray(array):
        array = np.ma.filled(array.astype(np.float64), MISSING)
    fewest, most = min(counts := sizes.tolist()), max(counts)
    if array.dtype == np.uint8 and most < 128:
        if array.max(initial=0) < fewest:
            return AnswerSheet(array.view(np.int8))
        array = array.view(np.int8)
    if array.dtype.kind != "f" and (
        not array.size or (array.min() >= MISSING and array.max() < fewest)
    ):
        return AnswerSheet(array)
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), MISSING, array)
    bad = (array < MISSING) | (array >= sizes)
    if array.dtype.kind == "f":
        bad |= array != np.floor(array)
    if unknown == "error" and bad.any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        name = list(model.questions)[column]
        raise DecibanError(
            f"Row {row:,} (from 0), question {quoted(name)}: {array[row, column]} is not "
            f"a position from 0 to {sizes[column] - 1}. Write -1 for a missing answer."
        )
    codes = np.where(bad, 0, array).astype(code_type(model))
    codes[bad] = MISSING
    return AnswerSheet(
        codes, unknown=+Counter(dict(zip(model.questions, bad.sum(axis=0).tolist(), strict=True)))
    )
