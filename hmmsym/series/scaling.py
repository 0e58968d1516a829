"""The tables of the moment recursion, scaled so that no operation needs a gcd.

Every denominator in the recursion is a product of factors known beforehand. With z = σζ and ε = λη, and
σ and λ products of those factors, each number is an integer, or an integer polynomial in the other
parameters.
"""

import math
from collections.abc import Iterable

import numpy as np

from hmmsym.algebra import taylor
from hmmsym.algebra.arrays import Array, each, filled
from hmmsym.algebra.monomials import monomials
from hmmsym.algebra.rational import (
    ONE,
    Scalar,
    all_names,
    common_denominator,
    integral,
    parameter,
    quotient,
    size,
)
from hmmsym.runtime import limits
from hmmsym.series.charts import Steps
from hmmsym.series.powers import Sparse, log_table, power_table


def _denominators(values: Iterable[Scalar], variable: str) -> tuple[Scalar, Scalar]:
    """μ and λ such that μ·f(λη) has integral coefficients, for each value f."""
    shapes = [taylor.factored(value, variable) for value in set(values) if value]
    mu = common_denominator(lead for _, lead, _, _ in shapes)
    return mu, common_denominator(c for _, _, top, bottom in shapes for c in (*top, *bottom))


class Scaling:
    """Scales for Q's steps, P's matrices `source`, and the laws and beliefs that a run starts from."""

    def __init__(self, steps: Steps, source: Array, laws: Array, beliefs: Array, variable: str, order: int) -> None:
        self.steps, self.variable, self.order = steps, variable, order
        self.sigma = _denominators(steps.forms[:, :, 1:, 0].flat, variable)[0]
        self.forms = steps.forms.copy()
        self.forms[:, :, 1:] *= self.sigma
        tau = _denominators(self.forms[..., 1:].flat, variable)[0]
        self.forms[..., 1:] *= tau
        self.mu, for_source = _denominators(source.flat, variable)
        self.nu, for_laws = _denominators(laws.flat, variable)
        factors, beliefs = (a / (parameter(variable) * self.sigma) for a in (steps.factors / tau, beliefs))
        # A spare factor μ in each c_j lets a step divide out the denominator of P's matrices.
        for_powers = _denominators([*(factors / self.mu).flat, *beliefs.flat], variable)
        for_forms = common_denominator(c for f in self.forms.flat for c in taylor.coefficients(f, variable))
        self.scale = common_denominator(ONE / need for need in (for_source, for_laws, for_forms, *for_powers))
        self.factors, self.beliefs = factors * self.scale, beliefs * self.scale
        arrays = self.forms, source, laws, factors, beliefs
        self.names = tuple(n for n in all_names(v for a in arrays for v in a.flat) if n != variable)
        self.zero = integral(0, self.names)
        self.multiple = math.lcm(*range(1, order + 1))  # clears the 1/k of a logarithm

    def afford(self, passes: int, states: int) -> None:
        """Refuse by the products in the pull, each weighted by the size of a number."""
        k, free = self.order, 2 * self.steps.dimension + self.steps.moving + 1
        products = math.comb(k + free, free) * self.steps.possible.size * states * passes
        _, degree, bits = size(self.scale)
        terms = math.comb(k * max(degree, 1) // 2 + len(self.names), len(self.names))
        limits.SERIES_WORK.check(products * (10 + k * bits / 200) * terms**0.75)

    def zeros(self, *shape: int) -> Array:
        return filled(shape, self.zero)

    def _scaled(self, lists: Array, count: int) -> Array:
        """Lists of coefficients in ε, as ring elements at [power of η, ...]."""
        result = self.zeros(count, *lists.shape)
        for place, coefficients in np.ndenumerate(lists):
            for k, c in enumerate(coefficients):
                if c:
                    result[(k, *place)] = integral(c * self.scale**k, self.names)
        return result

    def series(self, values: Array) -> Array:
        return self._scaled(each(lambda v: taylor.expand(v, self.variable, self.order), values), self.order + 1)

    def unscaled(self, series: Array, divisor: Scalar) -> taylor.Coefficients:
        """The inverse of `series`, for one series, over a divisor."""
        return [
            quotient(c, 1, self.names) / (divisor * self.scale**k) if c else ONE * 0 for k, c in enumerate(series)
        ]

    def _polynomials(self, values: Array) -> Array:
        lists = each(lambda value: taylor.coefficients(value, self.variable), values)
        return self._scaled(lists, max(map(len, lists.flat)))

    def _affine(self, forms: Array, constant: bool) -> Sparse:
        """Forms [batch, coefficient of 1 or ζ_j] as polynomials in ζ, and in η if the steps hold it."""
        polynomial = {}
        for r, layer in enumerate(self._polynomials(forms)):
            for j, coefficients in enumerate(layer.T):
                exponents = (
                    *(int(i + 1 == j) for i in range(self.steps.dimension)),
                    *[r] * self.steps.moving,
                )
                if coefficients.astype(bool).any() and (constant or any(exponents)):
                    polynomial[exponents] = coefficients
        return polynomial

    def pull_table(self) -> list[Array]:
        """A, for each degree of α, at [(α, y), (β, c)], so that low degrees are a leading block."""
        d, (symbols, charts) = self.steps.dimension, self.forms.shape[:2]
        forms = self.forms.reshape(-1, d + 1, d + 1)
        bottom = self._affine(forms[:, :, 0], constant=False)
        fractions = [(self._affine(forms[:, :, j], constant=True), bottom) for j in range(1, d + 1)]
        rows, columns = monomials(d, self.order), monomials(d + self.steps.moving, self.order)
        return [
            block.reshape(symbols, charts, *block.shape[1:])
            .transpose(2, 0, 3, 1)
            .reshape(block.shape[1] * symbols, -1)
            for block in power_table(fractions, self.zeros(len(forms)) + 1, rows, columns)
        ]

    def log_table(self, forms: Array) -> Array:
        """`multiple` times the coefficients of the logarithms of forms [y, c, 1 or ζ_j], at [y, (β, c)]."""
        flat = forms.reshape(-1, forms.shape[2])
        columns = monomials(self.steps.dimension + self.steps.moving, self.order)
        table = log_table(self._affine(flat, constant=False), self.zeros(len(flat)) + 1, columns, self.multiple)
        return table.reshape(*forms.shape[:2], -1).swapaxes(1, 2).reshape(len(forms), -1)

    def powers(self, values: Array) -> list[Array]:
        """For each k, the coefficients of η^k in Π_j (η·values[batch, j])^α_j, at [α, batch] for |α| ≤ k."""
        epsilon = parameter(self.variable)
        fractions: list[tuple[Sparse, Sparse]] = []
        for column in values.T:
            bottoms = each(
                lambda v: taylor.polynomial(taylor.factored(v or ONE, self.variable)[3], epsilon), column
            )
            top, bottom = (list(enumerate(self._polynomials(side))) for side in (column * bottoms, bottoms))
            fractions.append(({(r,): c for r, c in top}, {(r,): c for r, c in bottom[1:]}))
        rows = monomials(self.steps.dimension, self.order)
        table = power_table(fractions, self.zeros(len(values)) + 1, rows, monomials(1, self.order))
        return [
            np.concatenate([t[:, :, k - a].T for a, t in enumerate(table[: k + 1])]) for k in range(self.order + 1)
        ]
