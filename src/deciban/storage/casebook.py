"""The casebook: interviews kept in one SQLite file, each with the model that it began with."""

import hashlib
import json
import sqlite3
import uuid
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Unpack

from deciban.core.errors import DecibanError, at, check_limit, listed, quoted
from deciban.core.labels import find_name
from deciban.core.options import option
from deciban.interview.answers import read_answer
from deciban.interview.case import Case
from deciban.model.field_checks import MAX_NAME_CHARACTERS, distinct_names, text_of
from deciban.model.model import Model
from deciban.storage.casebook_file import CasebookFile
from deciban.storage.casebook_models import StoredModels
from deciban.storage.casebook_results import (
    CaseAnswers,
    CaseList,
    Deletion,
    Entry,
    Export,
    StoredCase,
)
from deciban.storage.casebook_rows import (
    SELECT_CASES,
    fields_of,
    now,
    replayed_case,
    set_columns,
    standing_columns,
    store_change,
    write_answers,
)
from deciban.storage.casebook_search import (
    LARGEST_INTEGER,
    Search,
    Selection,
    case_list,
    selection,
)
from deciban.tables.atomic import PathLike, refuse_to_overwrite

if TYPE_CHECKING:
    import polars as pl

    from deciban.storage.casebook_export import CaseTable


class UnknownCaseError(DecibanError):
    """A case that the casebook does not hold."""


class StaleCaseError(DecibanError):
    """A change to a case that has been changed elsewhere since it was read."""


class FinishedCaseError(DecibanError):
    """A change to a case that was finished, and has not been reopened."""


def _short_text(text: object, what: str) -> str:
    with at(what):
        check_limit(len(plain := text_of(text)), MAX_NAME_CHARACTERS, "characters")
    return plain


def _refuse_finished(row: sqlite3.Row) -> None:
    if row["finished"]:
        raise FinishedCaseError(f"Case {row['id']} is finished. Reopen it to change it.")


def _refuse_stale(row: sqlite3.Row, revision: int) -> None:
    if row["revision"] != revision:
        raise StaleCaseError(
            f"Case {row['id']} has changed elsewhere: it is at revision {row['revision']}, not "
            f"{revision}. This change was not recorded. Open the case again to go on."
        )


class Casebook:
    """Interviews in one SQLite file, which threads and processes may share.

    Every change is on disk when its method returns. A change names the revision that it follows,
    so one that is sent twice counts once. With `create=False`, a missing file is an error.
    """

    def __init__(self, path: PathLike, *, create: bool = True) -> None:
        self._file = CasebookFile(path, create)
        self.path = self._file.path
        self._models = StoredModels()

    def _row(self, connection: sqlite3.Connection, case_id: int) -> sqlite3.Row:
        row: sqlite3.Row | None = None
        if isinstance(case_id, Integral) and 0 < case_id <= LARGEST_INTEGER:
            row = connection.execute(f"{SELECT_CASES} WHERE id = ?", (int(case_id),)).fetchone()
        if row is None:
            raise UnknownCaseError(f"There is no case {quoted(case_id)} in {self.path.name}.")
        return row

    def _replayed(self, connection: sqlite3.Connection, row: sqlite3.Row) -> StoredCase:
        model = self._models.get(connection, row["model_digest"], row["asks_on"])
        return StoredCase(**fields_of(row, Entry), case=replayed_case(connection, row, model))

    def add(self, case: Case | Model, label: str = "", *, key: str | None = None) -> StoredCase:
        """Store a case, or start one under a model. The same `key` again gives the same case."""
        case = case if isinstance(case, Case) else Case(case)
        values = standing_columns(case) | {
            "identity": uuid.uuid4().hex,
            "request_key": None if key is None else _short_text(key, "key"),
            "question_order": case.order,
            "label": _short_text(label, "label"),
        }
        with self._file.transaction(write=True) as connection:
            query = f"{SELECT_CASES} WHERE request_key = :request_key"
            if earlier := connection.execute(query, values).fetchone():
                return self._replayed(connection, earlier)
            values["model_digest"] = self._models.add(connection, case.model)
            values["started"] = values["updated"]
            insert = f"INSERT INTO cases ({', '.join(values)}) VALUES (:{', :'.join(values)})"
            row = self._row(connection, connection.execute(insert, values).lastrowid or 0)
            write_answers(connection, row["id"], case, 0)
            return StoredCase(**fields_of(row, Entry), case=case)

    def get(self, case_id: int) -> StoredCase:
        """A case, under the model that it began with."""
        with self._file.transaction() as connection:
            return self._replayed(connection, self._row(connection, case_id))

    def update(self, stored: StoredCase, case: Case) -> StoredCase:
        """Store the case that `stored` has become, unless it has changed elsewhere meanwhile."""
        began_with = stored.case.model
        is_same = case.model == began_with or case.model == began_with.replace(settle=False)
        if not is_same or case.order != stored.case.order:
            raise DecibanError(
                f"Case {stored.id} keeps the model and the order that it began with. "
                "Add this one as a new case."
            )
        with self._file.transaction(write=True) as connection:
            _refuse_stale(row := self._row(connection, stored.id), stored.revision)
            _refuse_finished(row)
            return store_change(connection, stored, case)

    def _change(
        self,
        case_id: int,
        revision: int,
        name: Callable[[Model], object],
        make: Callable[[Case], Case] = lambda case: case,
    ) -> StoredCase:
        with self._file.transaction(write=True) as connection:
            row = self._row(connection, case_id)
            stored = self._replayed(connection, row)
            change = name(stored.case.model)
            spelt = json.dumps(change, default=str)
            if (row["revision"], row["last_change"]) == (revision + 1, spelt):
                return stored
            _refuse_stale(row, revision)
            if change != "reopen":
                _refuse_finished(row)
            finished = now() if change == "finish" else None
            return store_change(connection, stored, make(stored.case), spelt, finished)

    def answer(self, case_id: int, question: str, answer: object, *, revision: int) -> StoredCase:
        """Record an answer (None skips) to the case as it stood at `revision`."""
        return self._change(
            case_id,
            revision,
            lambda model: read_answer(model, question, answer).to_dict(),
            lambda case: case.observe(question, answer),
        )

    def undo(self, case_id: int, *, revision: int) -> StoredCase:
        """Take back the last answer of the case as it stood at `revision`."""
        return self._change(case_id, revision, lambda model: "undo", Case.undo)

    def revise(self, case_id: int, question: str, answer: object, *, revision: int) -> StoredCase:
        """Change an earlier answer or skip, or remove it with None, as `Case.revise` does."""
        return self._change(
            case_id,
            revision,
            lambda model: ["revise", read_answer(model, question, answer).to_dict()],
            lambda case: case.revise(question, answer),
        )

    def set_answers(
        self, case_id: int, answers: Sequence[Mapping[str, Any]], *, revision: int
    ) -> StoredCase:
        """Put this list, in the form of `Case.to_dict`, in the place of all the answers."""
        return self._change(
            case_id,
            revision,
            lambda model: hashlib.sha256(ascii(answers).encode()).hexdigest(),
            lambda case: Case.from_dict(case.model, {"answers": answers, "order": case.order}),
        )

    def ask_on(self, case_id: int, *, revision: int) -> StoredCase:
        """Have a case that is settled go on asking."""
        return self._change(
            case_id, revision, lambda model: "ask on", lambda case: case.asking_on()
        )

    def finish(self, case_id: int, *, revision: int) -> StoredCase:
        """Close a case where it stands. Its answers cannot change until it is reopened."""
        return self._change(case_id, revision, lambda model: "finish")

    def reopen(self, case_id: int, *, revision: int) -> StoredCase:
        """Let the answers of a finished case change again."""
        return self._change(case_id, revision, lambda model: "reopen")

    def _amended(self, case_id: int, values: dict[str, Any]) -> StoredCase:
        with self._file.transaction(write=True) as connection:
            set_columns(connection, self._row(connection, case_id)["id"], values)
            return self._replayed(connection, self._row(connection, case_id))

    def confirm(self, case_id: int, truth: str | None, *, unlisted: bool = False) -> StoredCase:
        """Record what was really true, or clear that with None. A kind stands for its hypothesis.

        A truth that is not among the case's hypotheses needs `unlisted=True`.
        """
        if truth is not None:
            kinds = self.get(case_id).case.model.kinds
            owners = {name: h for h, members in kinds.items() for name in (h, *members)}
            try:
                truth = owners[find_name(truth, owners, "hypothesis")]
            except DecibanError as error:
                if not unlisted:
                    raise DecibanError(f"{error} Or record it as unlisted.") from None
                (truth,) = distinct_names([truth])
        return self._amended(case_id, {"truth": truth})

    def relabel(self, case_id: int, label: str) -> StoredCase:
        """Change the note by which people know a case."""
        return self._amended(case_id, {"label": _short_text(label, "label")})

    def delete(self, *case_ids: int) -> Deletion:
        """Delete cases for good: all of them or, if one is unknown, none."""
        with self._file.transaction(write=True) as connection:
            found = list(dict.fromkeys(self._row(connection, each)["id"] for each in case_ids))
            connection.executemany("DELETE FROM cases WHERE id = ?", zip(found))
            connection.execute(
                "DELETE FROM models WHERE digest NOT IN (SELECT model_digest FROM cases)"
            )
        return Deletion(found)

    def cases(
        self, limit: int | None = None, offset: int = 0, **search: Unpack[Search]
    ) -> CaseList:
        """The cases, by default all of them and the newest first."""
        with self._file.transaction() as connection:
            return case_list(connection, search, limit, offset)

    def _selection(self, models: Sequence[str], confirmed_only: bool) -> Selection:
        with self._file.transaction() as connection:
            return selection(connection, models, confirmed_only, self._models.get)

    def case_answers(
        self, models: Sequence[str] = (), *, confirmed_only: bool = False
    ) -> list[CaseAnswers]:
        """Every stored answer, not replayed, of the cases of these titles, the oldest first."""
        rows, answers, _ = self._selection(models, confirmed_only)
        return [CaseAnswers(**fields_of(r, CaseAnswers, answers=answers[r["id"]])) for r in rows]

    def _case_table(self, models: Sequence[str], confirmed_only: bool) -> "CaseTable":
        from deciban.storage.casebook_export import case_table

        if not models and len(titles := self.cases(limit=0).models) > 1:
            raise DecibanError(
                f"The casebook holds cases of {len(titles)} models ({listed(map(repr, titles))}). "
                f"Say which to take with {option('models')}."
            )
        return case_table(*self._selection(models, confirmed_only))

    def table(self, models: Sequence[str] = (), *, confirmed_only: bool = False) -> "pl.DataFrame":
        """A row for each case and a column for each question, as `fit` and `backtest` read it.

        If the cases belong to models of different titles, `models` says which ones to take.
        """
        return self._case_table(models, confirmed_only).frame

    def export(
        self, path: PathLike | None, models: Sequence[str] = (), *, confirmed_only: bool = False
    ) -> Export:
        """Write `table` as the kind of file that the name says; without a path, print CSV."""
        from deciban.tables.writing import write_table

        if path is not None:
            refuse_to_overwrite(self.path, path)
        table = self._case_table(models, confirmed_only)
        write_table(table.frame, path, byte_order_mark=not table.is_ascii)
        confirmed = table.frame[table.truth_column].count()
        return Export(
            None if path is None else str(path), len(table.frame), confirmed, table.truth_column
        )
