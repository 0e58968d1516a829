"""Exact values a + Σ b_i log|c_i|, with equality decided exactly.

The c_i are pairwise coprime integers and distinct irreducible polynomials. Their logarithms and 1
are linearly independent over the rational functions (by unique factorisation, and since e is
transcendental), so a value is zero just when a and every b_i are. That is so with hidden parameters
taken as free. `relations` decides equality at their true values.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from flint import arb, fmpq, fmpz

from hmmsym.algebra import functions, reals
from hmmsym.algebra.coprime import SparseVector, over_coprime_basis
from hmmsym.algebra.precision import working_bits
from hmmsym.algebra.rational import (
    ONE,
    ZERO,
    Scalar,
    all_names,
    factors,
)

__all__ = ["LogLinear", "LogTerm", "SparseVector", "factors"]

LogTerm = tuple[Scalar, Scalar]  # (argument, weight), for weight · log|argument|


@dataclass(frozen=True, eq=False)
class LogLinear:
    """rational + Σ weight · log|argument|. `of` builds one, with independent arguments."""

    rational: Scalar = ZERO
    logs: tuple[LogTerm, ...] = ()

    @staticmethod
    def of(rational: Scalar, terms: Iterable[LogTerm]) -> LogLinear:
        weighted = ((argument, SparseVector({0: weight})) for argument, weight in terms if weight)
        return LogLinear.several([rational], weighted)[0]

    @staticmethod
    def several(
        rationals: Sequence[Scalar], terms: Iterable[tuple[Scalar, SparseVector]]
    ) -> list[LogLinear]:
        """Values that share their arguments, which are then taken apart only once."""
        numbers: list[tuple[fmpz, SparseVector, int]] = []
        polynomials: dict[Scalar, SparseVector] = defaultdict(SparseVector)
        for argument, weights in terms:
            constant, powers = factors(argument) if weights else (ONE, [])
            if not constant:
                raise ZeroDivisionError("the logarithm of 0")
            numbers += [(abs(constant.p), weights, 1), (constant.q, weights, -1)]
            for factor, exponent in powers:
                polynomials[factor].add(weights, exponent)
        basis = sorted(over_coprime_basis(numbers).items())
        integers = [(fmpq(n), weights) for n, weights in basis]
        ordered = sorted(polynomials.items(), key=lambda term: (len(key := repr(term[0])), key))
        logs: list[list[LogTerm]] = [[] for _ in rationals]
        for argument, weights in (*integers, *ordered):
            for k, weight in weights.items():
                if weight:
                    logs[k].append((argument, weight))
        return [LogLinear(rational, tuple(found)) for rational, found in zip(rationals, logs)]

    @staticmethod
    def total(values: Iterable[LogLinear]) -> LogLinear:
        summands = list(values)
        rational = sum((value.rational for value in summands), ZERO)
        return LogLinear.of(rational, (term for value in summands for term in value.logs))

    def __add__(self, other: LogLinear) -> LogLinear:
        return LogLinear.total([self, other])

    def __sub__(self, other: LogLinear) -> LogLinear:
        return self + -other

    def __neg__(self) -> LogLinear:
        return self * fmpq(-1)

    def __mul__(self, factor: Scalar) -> LogLinear:
        logs = tuple((argument, weight * factor) for argument, weight in self.logs if factor)
        return LogLinear(self.rational * factor, logs)

    def __bool__(self) -> bool:
        return bool(self.rational or self.logs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LogLinear) and self.rational == other.rational and not self - other

    @property
    def _all_names(self) -> tuple[str, ...]:
        return all_names([self.rational, *(part for term in self.logs for part in term)])

    @property
    def names(self) -> tuple[str, ...]:
        """The user's parameters that it depends on."""
        return reals.free(self._all_names)

    @property
    def hidden(self) -> list[reals.Hidden]:
        return reals.hidden(self._all_names)

    @property
    def over_log2(self) -> Scalar | None:
        """The value over log 2, if that is free of logarithms."""
        if self.rational or any(argument != 2 for argument, _ in self.logs):
            return None
        return self.logs[0][1] if self.logs else fmpq()

    def substitute(self, settings: Mapping[str, Scalar]) -> LogLinear:
        substitute = functions.substitute
        terms = [(substitute(a, settings), substitute(w, settings)) for a, w in self.logs]
        return LogLinear.of(substitute(self.rational, settings), terms)

    def ball(self, bits: int) -> arb:
        """A value free of parameters, to `bits` bits both absolute and relative."""
        precision = bits + 20
        while True:
            with working_bits(precision):
                value = reals.ball(self.rational)
                for argument, weight in self.logs:
                    value += abs(reals.ball(argument)).log() * reals.ball(weight)
                sharp = value.rel_accuracy_bits() >= bits and value.rad() < arb(2) ** -bits
                if sharp or not self:
                    return value
            if precision > reals.SPARE_BITS and value.contains(0) and self.hidden:
                from hmmsym.algebra.relations import decided_equal  # which builds on this file

                if decided_equal(self, LogLinear()):
                    return arb(0)
            precision *= 2
