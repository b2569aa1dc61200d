"""The model: hypotheses with priors, and questions with a rate for each answer."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from deciban.core.arrays import Bools, Floats, Ints
from deciban.core.belief import held_under, log_probability_of, log_sum_exp
from deciban.core.errors import DecibanError, quoted
from deciban.core.labels import find_name
from deciban.core.priors import changed_priors, shared_out
from deciban.core.result import Result
from deciban.core.stopping import (
    TOLERANCE_DB,
    DecisionRule,
    Priors,
    Thresholds,
    stated_thresholds_db,
)
from deciban.core.units import log_of
from deciban.model import schema
from deciban.model.actions import Losses, default_cost, read_actions
from deciban.model.committee import Committee
from deciban.model.question import Question
from deciban.model.rate_table import RateTable

# Where deciban draws repeatable trials itself and the model sets no limit, it stops after these.
DEFAULT_TRIAL_CAP = 1000

_LABELS = ("name", "description", "measured")
_PAIRWISE_SIZE = 512
_COST_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Result):
    """Hypotheses, their kinds, and questions whose answers are independent given the kind.

    Build one with `Model.from_dict`, `deciban.load` or `deciban.fit`. A hypothesis without kinds
    is its own single kind. Models are equal if they ask and weigh alike, whatever their names.

    >>> model = Model.from_dict({
    ...     "hypotheses": {"human": 0.9, "replicant": 0.1},
    ...     "questions": {"blush": {"rates": {"human": 0.95, "replicant": 0.01}}},
    ... })
    >>> model.replace(prior={"replicant": 0.25}).priors
    {'human': 0.75, 'replicant': 0.25}
    """

    view: ClassVar[str] = "model"

    kinds: Mapping[str, tuple[str, ...]]
    kind_priors: Mapping[str, float]
    questions: Mapping[str, Question]
    name: str = ""
    description: str = ""
    stated_threshold_db: Mapping[str, float] = field(default_factory=dict)
    max_questions: int | None = None
    max_cost: float | None = None
    missing: tuple[str, ...] = ()
    slip: float = 0.0
    discount: float = 1.0
    ceiling_db: Mapping[str, float] = field(default_factory=dict)
    vouched_db: Mapping[str, float] = field(default_factory=dict)
    actions: Losses = field(default_factory=dict)
    procedures: Mapping[str, float] = field(default_factory=dict)
    settle: bool = True
    committee: Committee | None = None
    measured: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, ceiling_db in self.ceiling_db.items():
            if ceiling_db < self.rule.by_name(self.rule.prior_db)[name] - 1e-6:
                raise DecibanError(f"ceiling_db: {name}'s is below its prior. Raise or remove it.")
        _ = self.rule  # refuses thresholds that clash

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], prior: Priors = None) -> "Model":
        """A model from the contents of a model file. `prior` overrides or supplies priors."""
        with schema.as_model_error():
            return cls(**schema.model_fields(data, has_prior=bool(prior))).replace(prior=prior)

    def json_fields(self) -> dict[str, Any]:
        return schema.file_contents(vars(self))

    def replace(
        self,
        *,
        prior: Priors = None,
        threshold_db: Thresholds = None,
        max_questions: int | None = None,
        max_cost: float | None = None,
        actions: Losses | None = None,
        settle: bool | None = None,
    ) -> "Model":
        """A copy with these changes. Priors that are not named share the rest in proportion.

        `actions` has the loss of each action under each hypothesis; `{}` removes them. With
        `settle=False`, an interview goes on until it has a verdict or no question is left.
        """
        changes: dict[str, Any] = schema.budgets(max_questions, max_cost)
        if settle is not None:
            changes["settle"] = bool(settle)
        if actions is not None:
            with schema.as_model_error():
                changes["actions"] = read_actions(actions, self.hypotheses)
            cost = default_cost(changes["actions"])
            changes["questions"] = {
                name: dataclasses.replace(q, cost=cost) if q.stated_cost is None else q
                for name, q in self.questions.items()
            }
        if threshold_db is not None:
            stated = stated_thresholds_db(self.hypotheses, threshold_db)
            changes["stated_threshold_db"] = {**self.stated_threshold_db, **stated}
        if prior is not None:
            changes["kind_priors"] = changed_priors(self.kind_priors, prior, self.kinds)
            # What held-out data bore out is a weight of evidence, so it moves with the prior.
            before = self.rule.by_name(self.rule.prior_db)
            after = DecisionRule.of(self._summed(changes["kind_priors"]))
            for key in ("ceiling_db", "vouched_db"):
                changes[key] = {
                    name: getattr(self, key)[name] + after_db - before[name]
                    for name, after_db in after.by_name(after.prior_db).items()
                    if name in getattr(self, key) and math.isfinite(after_db - before[name])
                }
        if not changes:
            return self
        changed = dataclasses.replace(self, **changes)
        if "table" in vars(self) and "questions" not in changes:
            vars(changed)["table"] = self.table
        return changed

    def with_trial_cap(self) -> "Model":
        """The model with a limit on questions, if it could otherwise ask for ever."""
        if self.max_questions is not None or not self.table.repeatable.any():
            return self
        return self.replace(max_questions=max(DEFAULT_TRIAL_CAP, len(self.questions)))

    def within_budget(self, asked: Floats, spent: Floats) -> Bools:
        """Whether so many questions, at such a cost, keep to the budgets."""
        most_asked = math.inf if self.max_questions is None else self.max_questions
        most_spent = math.inf if self.max_cost is None else self.max_cost * (1 + _COST_ROUNDING)
        return (asked <= most_asked) & (spent <= most_spent)

    @property
    def hypotheses(self) -> tuple[str, ...]:
        """The names of the hypotheses."""
        return tuple(self.kinds)

    def _summed(self, kind_priors: Mapping[str, float]) -> dict[str, float]:
        return {h: math.fsum(kind_priors[k] for k in kinds) for h, kinds in self.kinds.items()}

    @property
    def priors(self) -> dict[str, float]:
        """The prior of each hypothesis."""
        return self._summed(self.kind_priors)

    @property
    def threshold_db(self) -> dict[str, float]:
        """The thresholds in force."""
        return self.rule.by_name(self.rule.threshold_db)

    def question(self, name: object) -> Question:
        """The question that a name stands for, whatever its case and spacing."""
        found = self.questions.get(name) if isinstance(name, str) else None
        return found or self.questions[find_name(name, self.questions, "question")]

    def shares_of(self, name: str) -> Floats:
        """For a hypothesis or a kind, the share of its subjects that each kind makes up."""
        name = find_name(name, {**self.kinds, **self.kind_priors}, "hypothesis or kind")
        shares = shared_out(1, {k: self.kind_priors[k] for k in self.kinds.get(name, (name,))})
        return np.array([shares.get(kind, 0) for kind in self.kind_priors])

    @cached_property
    def rule(self) -> DecisionRule:
        """The priors and thresholds as arrays."""
        return DecisionRule.of(self.priors, threshold_db=self.stated_threshold_db)

    @cached_property
    def table(self) -> RateTable:
        """The questions as arrays."""
        return RateTable(list(self.questions.values()), self.slip, self.procedures, self.committee)

    @cached_property
    def losses(self) -> Floats:
        """The loss of each action (in rows) under each hypothesis."""
        by_action = [list(losses.values()) for losses in self.actions.values()]
        return np.array(by_action).reshape(len(self.actions), len(self.kinds))

    @property
    def held_out_log_loss(self) -> float | None:
        """The log loss that `fit` measured on held-out cases with every answer, if it did."""
        held_out = self.measured.get("held_out")
        loss = held_out.get("log_loss") if isinstance(held_out, Mapping) else None
        return loss if isinstance(loss, float) and loss > 0 else None

    @property
    def is_learned(self) -> bool:
        """Whether `fit` made it."""
        return "recipe" in self.measured

    @cached_property
    def has_kinds(self) -> bool:
        """Whether any hypothesis is a mixture."""
        return len(self.kind_priors) > len(self.kinds)

    @cached_property
    def owner(self) -> Ints:
        """The position of each kind's hypothesis."""
        return np.repeat(np.arange(len(self.kinds)), [len(k) for k in self.kinds.values()])

    @cached_property
    def kind_slices(self) -> list[slice]:
        """The positions of each hypothesis's kinds."""
        ends = np.cumsum([len(kinds) for kinds in self.kinds.values()]).tolist()
        return list(map(slice, [0, *ends], ends))

    @cached_property
    def _first_kinds(self) -> Ints:
        return np.array([kinds.start for kinds in self.kind_slices])

    @cached_property
    def log_shares(self) -> Floats:
        """The log share of each kind in its hypothesis."""
        groups = [{kind: self.kind_priors[kind] for kind in kinds} for kinds in self.kinds.values()]
        return log_of([share for group in groups for share in shared_out(1, group).values()])

    @cached_property
    def log_kind_priors(self) -> Floats:
        """The log prior of each kind."""
        return log_of(list(self.kind_priors.values()))

    @cached_property
    def useful_questions(self) -> Bools:
        """Which questions tell any two possible kinds apart."""
        return self.table.tells_apart(self.log_kind_priors > -np.inf)

    @cached_property
    def can_win(self) -> Bools:
        """Which hypotheses have a threshold that is finite, and not above their ceiling."""
        ceilings_db = np.array([self.ceiling_db.get(h, np.finfo(float).max) for h in self.kinds])
        return np.asarray(self.rule.threshold_db <= ceilings_db + TOLERANCE_DB)

    @cached_property
    def trials_always_decide(self) -> bool:
        """Whether enough repeats of the repeatable questions bring a verdict on any subject."""
        if not (self.table.repeatable.any() and self.can_win.all()):
            return False
        classes = self.table.trial_classes
        return len(set(zip(classes, self.owner, strict=True))) == int(classes.max()) + 1

    def is_at_ceiling(self, name: str, evidence_db: float, asked: int) -> bool:
        """Whether a hypothesis has all the evidence that it can have from so many answers."""
        if self.committee and asked > 1:
            caps_db = self.committee.cap_db(np.exp(self.rule.log_prior), asked)
            # A committee only nears its cap.
            if evidence_db >= self.rule.by_name(caps_db)[name] - 1:
                return True
        return name in self.ceiling_db and evidence_db >= self.ceiling_db[name] - 1e-6

    @cached_property
    def _log_ceiling(self) -> Floats:
        return log_probability_of(np.array([self.ceiling_db.get(h, np.inf) for h in self.kinds]))

    def mixed(self, by_kind: Floats) -> Floats:
        """Log likelihoods by kind (the last axis) as undiscounted ones by hypothesis."""
        if not self.has_kinds:
            return by_kind
        terms = by_kind + self.log_shares
        if terms.size <= _PAIRWISE_SIZE:
            return np.logaddexp.reduceat(terms, self._first_kinds, axis=-1)
        mixed = np.empty((*terms.shape[:-1], len(self.kinds)), order="F")
        for position, kinds in enumerate(self.kind_slices):
            mixed[..., position : position + 1] = log_sum_exp(terms[..., kinds])
        return mixed

    @property
    def weighs_by_its_rates(self) -> bool:
        """Whether an answer weighs just what its rates say, with no discount or committee."""
        return self.committee is None and self.discount == 1

    def calibrated(self, mixed: Floats, points: Floats, asked: Floats | float) -> Floats:
        """The log posterior before any ceiling, from `mixed` and the committee's summed points."""
        if self.committee:
            counts = np.broadcast_to(asked, mixed.shape[:-1])
            mixed = self.committee.log_likelihood(mixed, points, counts)
        return self.rule.updated(mixed if self.discount == 1 else self.discount * mixed)

    def log_posterior(self, log_likelihood: Floats, asked: Floats | float) -> Floats:
        """The log posterior of each hypothesis, from the summed log rates of so many answers.

        The last axis of `log_likelihood` runs over the table's columns, and `asked` spans the rest.
        """
        by_kind, points = log_likelihood, log_likelihood
        if self.committee:
            by_kind, points = np.split(log_likelihood, [len(self.kind_priors)], axis=-1)
        log_posterior = self.calibrated(self.mixed(by_kind), points, asked)
        return held_under(log_posterior, self._log_ceiling) if self.ceiling_db else log_posterior

    def log_joint(self, log_likelihood: Floats, asked: Floats | float) -> Floats:
        """`log_posterior` up to a constant for each case, which spares a plain table the sum."""
        if self.weighs_by_its_rates and not self.ceiling_db:
            return self.rule.log_prior + self.mixed(log_likelihood)
        return self.log_posterior(log_likelihood, asked)

    def _meaning(self) -> tuple[Any, ...]:
        """All that bears on what is asked and how it weighs, in the order given."""
        contents: dict[str, Any] = self.json_fields() | dict.fromkeys(_LABELS)
        questions = [
            (name, entry | {"cost": self.questions[name].cost})
            for name, entry in contents.pop("questions").items()
        ]
        return self.hypotheses, list(self.actions), questions, contents

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model):
            return NotImplemented
        return self is other or self._meaning() == other._meaning()

    def __hash__(self) -> int:
        return hash((self.hypotheses, tuple(self.questions)))

    def __repr__(self) -> str:
        sizes = f"{len(self.kinds)} hypotheses, {len(self.questions)} questions"
        return f"<Model {self.name!r}: {sizes}>" if self.name else f"<Model: {sizes}>"


def require_model(model: object) -> None:
    """Refuse anything else in the place of a model, such as its file's name."""
    if not isinstance(model, Model):
        raise DecibanError(f"{quoted(model)} is not a model. Load one with deciban.load.")
