"""A quantity of models with densities, as the engines take it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from hmmsym.algebra import chains, reals
from hmmsym.algebra.arrays import Array, each
from hmmsym.model.components import relabelled, shared_components
from hmmsym.model.densities import Gaussian, doubles
from hmmsym.model.hmm import HMM
from hmmsym.model.process import Process, Weights
from hmmsym.model.quantity import Infinite, Quantity
from hmmsym.model.reduction import reduced
from hmmsym.numeric import structure
from hmmsym.numeric.continuous.components import Components, Gaussians, Poissons
from hmmsym.runtime.errors import HypothesisError

_BITS = 400  # to which the real constants in a finite process are rounded
_MOST_ROUNDING = 1e-4


@dataclass(frozen=True)
class DensityProblem:
    """Cross entropies from one source, in which symbol c is seen as a draw from component c.

    The processes are rational and reduced, and equal densities are one component.
    """

    quantity: Quantity
    components: Components

    @staticmethod
    def of(terms: Callable[..., Quantity], models: Sequence[HMM]) -> "DensityProblem":
        """The problem for a kind's `terms` of these models, which have no free parameter."""
        processes, rows = shared_components(models)
        means = np.array([row[0] for row in rows])
        components: Components
        if isinstance(models[0].densities, Gaussian):
            variances = [doubles(row[1]) for row in rows]
            if len({v.ndim for v in variances}) > 1:
                variances = [np.diag(v) if v.ndim == 1 else v for v in variances]
            # Only differences matter. They are exact, and are taken from the narrowest component.
            narrowest = np.argmin([v.max() for v in variances])
            components = Gaussians(doubles(means - means[narrowest]), np.array(variances))
        else:
            components = Poissons(each(lambda rate: reals.approximate(rate, _BITS), means))
        if not components.rounding < _MOST_ROUNDING:
            raise HypothesisError("the densities are too narrow, beside their means, for doubles")
        return DensityProblem(terms(*map(_rational, processes)).mapped(reduced), components)

    @property
    def p(self) -> Process:
        """The source."""
        return self.quantity.terms[0].source

    @property
    def dimension(self) -> int:
        return int(self.components.means.shape[1])

    def infinite(self) -> Infinite | None:
        """A shortest word that only P can emit. Only a Poisson rate of exactly 0 forbids any.

        All that matters of an observation is which counts are not 0, so those are taken to be 1.
        """
        positive = self.components.means > 0
        if not self.components.are_counts or positive.all():
            return None
        patterns = np.unique(positive, axis=0)
        allowed = (patterns <= positive[:, None]).all(axis=2)  # [component, pattern]
        laws: Array = each(fmpq, allowed.astype(int)) / allowed.sum(axis=1, keepdims=True).astype(
            object
        )
        names = [" ".join(map(str, pattern.astype(int))) for pattern in patterns]

        def seen(process: Process) -> Process:
            found = relabelled(process, laws)
            return replace(found, labels=replace(found.labels, symbols=tuple(names)))

        return self.quantity.mapped(seen).infinite()


def blocks_of(model: Process) -> list[Weights] | None:
    """The model on each class of states that it can stay in, or None if one of them is periodic."""
    classes = chains.classes(model.moves, model.start_support)
    found = [Weights(model.matrices.on_states(c)) for c in classes] if classes[1:] else [model]
    found = [block for block in found if block.moves.any()]
    return found if all(structure.is_primitive(block.moves) for block in found) else None


def _rational(process: Process) -> Process:
    return process.substituted(reals.approximations(process.parameters, _BITS))
