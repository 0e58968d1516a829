"""Finite models that have the same exact series as Gaussian ones whose densities meet at ε = 0.

Let φ be the one density N(0, v) that all components have there, and let component c have the mean
δ and the variance v + γ. With He_n the Hermite polynomials of φ,

    f_c(u)/φ(u) = Σ_n a_n·He_n(u)/v^n,    where    Σ_n a_n·t^n = exp(δ·t + γ·t²/2).

So each coefficient of a cross entropy from φ's own is the mean under φ of a polynomial in the
observations, of a degree that its order bounds. Any finite law with φ's moments to that degree can
stand for φ. docs/methods/continuous.md has the argument.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from hmmsym.algebra import analytic, fields, functions, taylor
from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ONE, ZERO, Scalar, parameter
from hmmsym.model.components import relabelled
from hmmsym.model.matrices import StateEmitting
from hmmsym.model.process import Process
from hmmsym.model.quantity import Quantity, Term
from hmmsym.runtime.errors import HypothesisError


class HalfPowerError(HypothesisError):
    """The densities are analytic at most in the square root of the variable."""


def matching_law(variance: fmpq, degree: int) -> tuple[Array, Array]:
    """Rational nodes with positive weights, whose moments are N(0, variance)'s up to a degree.

    The nodes are those of Gauss and Hermite, on the coarsest grid that keeps the weights positive.
    """
    half = degree // 2
    ideal = np.polynomial.hermite_e.hermegauss(2 * half + 1)[0][half:] * math.sqrt(variance)
    moments = [math.prod(range(1, 2 * k, 2)) * variance**k for k in range(half + 1)]
    for bits in range(1 << 10):
        nodes = [fmpq(round(math.ldexp(x, bits)), 1 << bits) for x in ideal]
        if len(set(nodes)) == len(nodes):
            powers = fmpq_mat([[x ** (2 * k) for x in nodes] for k in range(half + 1)])
            centre, *pairs = powers.solve(fmpq_mat(half + 1, 1, moments)).entries()
            if min([centre, *pairs]) > 0:
                weights = [centre, *(pair / 2 for pair in 2 * pairs)]
                return np.array([*nodes, *(-x for x in nodes[1:])]), np.array(weights)
        if bits > 60:
            break
    raise HypothesisError("the order is too high for nodes that are found in doubles")


class Meeting(NamedTuple):
    """Components near the point where they meet, as Taylor coefficients at [component, order].

    Observations are measured from the average of the means, in the unit ε^`power` that makes the
    common `variance` at 0 finite and positive.
    """

    means: Array
    variances: Array
    power: int

    @staticmethod
    def of(means: Array, variances: Array, variable: str, order: int, one_sided: bool) -> "Meeting":
        """The expansion of exact means and variances. It refuses those that differ at 0."""

        def expanded(values: Array, power: int) -> Array:
            unit = parameter(variable) ** power
            near = (analytic.truncated(x / unit, variable, order, one_sided) for x in values)
            return each(fields.normal, [taylor.expand(x, variable, order) for x in near])

        apart = HypothesisError(
            "the states' densities differ there, and a series needs them to meet"
        )
        try:
            lowest = analytic.truncated(variances[0], variable, 0, one_sided)
            power, is_odd = divmod(taylor.lowest(lowest, variable)[0], 2)
            if is_odd:
                raise HalfPowerError("the noise's width is not a whole power of the variable")
            offsets = each(lambda x: functions.tidied(x - means.sum() / len(means)), means)
            found = Meeting(expanded(offsets, power), expanded(variances, 2 * power), power)
        except analytic.NotAnalyticError as error:
            raise (HalfPowerError if error.remedy else HypothesisError)(str(error)) from None
        except ZeroDivisionError:
            raise apart from None
        gaps = [*found.means[:, 0], *(v - found.variance for v in found.variances[:, 0])]
        if not all(map(functions.is_zero, gaps)):
            raise apart
        if isinstance(found.variance, fmpq) and found.variance < 0:
            raise HypothesisError("a variance is negative there")
        return found

    @property
    def variance(self) -> Scalar:
        return self.variances[0, 0]  # type: ignore[no-any-return]

    @property
    def degree(self) -> int:
        """The highest degree in the observations that a coefficient up to the order can have."""
        order = self.means.shape[1] - 1
        firsts = (
            np.flatnonzero(table[:, 1:].astype(bool).any(axis=0))[:1] + 1 for table in self[:2]
        )
        return max((n * order // int(k) for n, ks in enumerate(firsts, 1) for k in ks), default=0)

    def stand_in(self, quantity: Quantity, variable: str, spare: int = 0) -> Quantity:
        """A finite quantity with the series of Σ sign·E[−log(Q/φ)], for one over the components.

        A polynomial He_n of over half the degree is orthogonal to all that it can be multiplied by,
        so it is left out. With a `spare` degree, the nodes are others and more He_n are kept.
        """
        variance, degree = self.variance, self.degree + spare
        if isinstance(variance, fmpq):  # a power of 2 near the deviation
            unit: Scalar = fmpq(2) ** ((variance.p.bit_length() - variance.q.bit_length()) // 2)
            spread = variance / unit**2
        else:
            unit, spread = functions.root(variance, 2), ONE
        assert isinstance(spread, fmpq)
        nodes, weights = matching_law(spread, degree)
        hermite = [nodes * 0 + 1, nodes / spread]  # He_n/v^n
        for n in range(1, degree // 2):
            hermite.append((nodes * hermite[-1] - n * hermite[-2]) / spread)
        laws = []
        for mean, own in zip(self.means, self.variances):
            shift, swell = [x / unit for x in mean], [ZERO, *(x / unit**2 for x in own[1:])]
            a: list[Sequence[Scalar]] = [[ZERO] * len(mean), [ONE] + [ZERO] * (len(mean) - 1)]
            for n in range(1, degree // 2 + 1):
                parts = zip(taylor.product(shift, a[-1]), taylor.product(swell, a[-2]))
                a.append([(x + y) / n for x, y in parts])
            polynomials = np.array(
                [taylor.polynomial(terms, parameter(variable)) for terms in a[1:]]
            )
            laws.append(polynomials @ np.array(hermite[: len(polynomials)]) * weights)
        finite = quantity.mapped(lambda process: relabelled(process, np.array(laws)))
        if not (total := sum(term.sign for term in quantity)):
            return finite
        noise = Process(StateEmitting(filled((1, 1), ONE), weights[None]))
        return Quantity((*finite, Term(-total, finite.terms[0].source, noise)))

    def noise_cost(self, law: Array, variable: str) -> list[LogLinear]:
        """The coefficients of E[−log φ], in the unit, where the components have this law."""
        squares: list[Scalar] = [ZERO] * self.means.shape[1]
        for chance, mean, own in zip(law, self.means, self.variances):
            moment = [x + y for x, y in zip(taylor.product(mean, mean), own)]
            weighted = taylor.product(taylor.expand(chance, variable, len(mean) - 1), moment)
            squares = [x + y for x, y in zip(squares, weighted)]
        first, *rest = (LogLinear(x / (2 * self.variance)) for x in squares)
        return [first + self._height, *rest]

    def noise_entropy(self) -> list[LogLinear]:
        """The coefficients of the first component's entropy, in the unit."""
        ratio = [x / self.variance for x in self.variances[0]]
        _, *rest = taylor.log(ratio, len(ratio) - 1)
        return [self._height + LogLinear(ONE / 2), *(LogLinear(x / 2) for x in rest)]

    @property
    def _height(self) -> LogLinear:
        """−log φ(0)."""
        return LogLinear.of(ZERO, [(2 * parameter(functions.PI) * self.variance, ONE / 2)])
