"""The kinds that make up a theory of a liking for digits: Dirichlets, at several strengths."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Bools, Floats, Ints
from deciban.core.special import log_beta_below, log_gamma
from deciban.factors.dirichlet import log_dirichlet_likelihood
from deciban.forensics.digits.places import Survey


def log_dirichlet(counts: Floats, concentrations: Floats) -> Floats:
    """`log_dirichlet_likelihood`, without SciPy."""
    return log_dirichlet_likelihood(counts, concentrations, log_gamma)


def log_chance(survey: Survey, groups: Floats) -> Floats:
    """The log probability under chance of the digits, in these groups of cells."""
    counts, shares = groups @ survey.counts, groups @ survey.shares
    # Past this, a Dirichlet differs from its centre by less than the rounding of its log gammas.
    if survey.concentration >= 1e10:
        return np.asarray((counts * np.log(shares)).sum(axis=-1, keepdims=True))
    return log_dirichlet(counts, survey.concentration * shares)[..., None] + survey.log_slack


class Family(NamedTuple):
    """Equally likely kinds that set the shares of groups of cells, and leave the rest to chance.

    `groups` (..., group, cell) marks each group's cells, `centres` (..., kind, group) has the mean
    shares, and `concentrations` (..., kind) says how closely they hold. `weight` is the family's
    prior beside the others of its theory. The first group may be held above a share.
    """

    groups: Floats
    centres: Floats
    concentrations: Floats
    weight: float = 1.0
    least_share_of_first: float = 0.0

    def log_ratios(self, survey: Survey, law: Floats) -> Floats:
        """Each kind's log likelihood over chance's.

        A kind has all the slack that chance has, and leans as chance does from the `law`.
        """
        counts = (self.groups @ survey.counts)[..., None, :]
        centres = self.centres * ((self.groups @ survey.shares) / (self.groups @ law))[..., None, :]
        widened = 1 / (1 / self.concentrations + 1 / survey.concentration)
        priors = centres * (widened / centres.sum(axis=-1))[..., None]
        ratios = log_dirichlet(counts, priors) - log_chance(survey, self.groups)
        if least := self.least_share_of_first:
            for sign, kinds in ((1, priors + counts), (-1, priors)):
                ratios += [sign * log_beta_below(k[1:].sum(), k[0], 1 - least) for k in kinds]
        return np.asarray(ratios)


def leaning(
    shares: Floats,
    patterns: Iterable[Floats | Bools],
    strengths: Sequence[float],
    group_of_cell: Ints | Bools | None = None,
    tightness: float = 4,
) -> Family:
    """Kinds that lie part of the way from chance's shares to each pattern.

    A kind's own scatter is about 1 / tightness of its squared distance from chance, so that it
    reaches the next strength but not chance's other side.
    """
    group_of_cell = np.arange(shares.size) if group_of_cell is None else group_of_cell
    groups = np.equal.outer(sorted(set(group_of_cell.tolist())), group_of_cell).astype(float)
    mixed = [(1 - s) * shares + s * p / p.sum() for p in patterns for s in strengths]
    centres, base = np.array(mixed) @ groups.T, groups @ shares
    distances = (2 * (centres - base) ** 2 / (centres + base)).sum(axis=1)
    return Family(groups, centres, tightness * max(4, len(groups) - 1) / distances)


def about(shares: Floats, concentrations: Floats, groups: Floats | None = None) -> Family:
    """Kinds that scatter about these shares, with so much concentration for each cell."""
    groups = np.eye(shares.size) if groups is None else groups
    centres = np.tile(groups @ shares / shares.sum(), (concentrations.size, 1))
    return Family(groups, centres, shares.size * concentrations)
