"""Rewriting Σ weight·log(integer) over coprime integers, without factoring past small primes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from flint import fmpz

from hmmsym.algebra.rational import Scalar
from hmmsym.runtime.progress import track

_SMALL_PRIMES = math.prod((fmpz(n) for n in range(1000) if fmpz(n).is_prime()), start=fmpz(1))
_FEW = 24  # numbers, which are refined pair by pair


class SparseVector(dict[int, Scalar]):
    """A sparse vector of exact scalars, such as the coefficients of a series."""

    def add(self, other: SparseVector, multiple: int = 1) -> None:
        for k, value in other.items():
            term = value if multiple == 1 else value * multiple
            self[k] = self[k] + term if k in self else term


Multiples = Iterable[tuple[fmpz, SparseVector, int]]  # each is multiple · weights · log(number)
Logarithms = dict[fmpz, SparseVector]


def _collected(terms: Multiples) -> Logarithms:
    logs: Logarithms = {}
    for number, weights, multiple in terms:
        if number > 1:
            logs.setdefault(number, SparseVector()).add(weights, multiple)
    return {number: weights for number, weights in logs.items() if any(weights.values())}


def _without(number: fmpz, divisor: fmpz) -> tuple[fmpz, int]:
    """The number less all its primes that divide `divisor`, and the divisions that this took."""
    rounds = 0
    while (divisor := number.gcd(divisor)) > 1:
        number, rounds = number // divisor, rounds + 1
    return number, rounds


def _product_tree(numbers: list[fmpz]) -> list[list[fmpz]]:
    levels = [numbers]
    while len(top := levels[-1]) > 1:
        levels.append([math.prod(top[i : i + 2], start=fmpz(1)) for i in range(0, len(top), 2)])
    return levels


def _shared(numbers: list[fmpz]) -> list[fmpz]:
    """Each number's gcd with the product of the others, by a product tree and its remainders."""
    others = [fmpz(1)]
    for level in reversed(_product_tree(numbers)[:-1]):
        siblings = [level[i ^ 1] if i ^ 1 < len(level) else 1 for i in range(len(level))]
        others = [others[i // 2] * siblings[i] % number for i, number in enumerate(level)]
    return [number.gcd(rest) for number, rest in zip(numbers, others)]


class _CoprimeBasis:
    """Pairwise coprime numbers with their weights, in buckets whose products speed the search."""

    def __init__(self) -> None:
        self.buckets: list[Logarithms] = []
        self._products: list[fmpz] = []

    def pop_sharing(self, number: fmpz) -> tuple[fmpz, SparseVector] | None:
        for i, product in enumerate(self._products):
            if number.gcd(product) > 1:
                other = next(member for member in self.buckets[i] if number.gcd(member) > 1)
                self._products[i] = product // other
                return other, self.buckets[i].pop(other)
        return None

    def insert(self, number: fmpz, weights: SparseVector) -> None:
        if not self.buckets or len(self.buckets[-1]) >= _FEW + len(self.buckets):
            self.buckets.append({})
            self._products.append(fmpz(1))
        self.buckets[-1][number] = weights
        self._products[-1] *= number


def _drained(stack: list[tuple[fmpz, SparseVector]]) -> Iterator[tuple[fmpz, SparseVector]]:
    while stack:
        yield stack.pop()


def _refined(logs: Logarithms) -> Logarithms:
    """Split any two numbers by their gcd until none share a factor."""
    pending, basis = sorted(logs.items(), reverse=True), _CoprimeBasis()
    for number, weights in track(_drained(pending), "common factors"):
        if (found := basis.pop_sharing(number)) is None:
            basis.insert(number, weights)
            continue
        other, carried = found
        common, both = number.gcd(other), SparseVector(weights)
        both.add(carried)
        pieces = (number // common, weights), (other // common, carried), (common, both)
        pending += [piece for piece in pieces if piece[0] > 1]
    return {number: weights for bucket in basis.buckets for number, weights in bucket.items()}


def over_coprime_basis(terms: Multiples) -> Logarithms:
    small, large = [], []
    for number, weights in track(_collected(terms).items(), "small primes"):
        for prime, _ in number.gcd(_SMALL_PRIMES).factor():
            number, exponent = _without(number, prime)
            small.append((prime, weights, exponent))
        large.append((number, weights, 1))
    logs = _collected(large)
    alone = [_without(number, shared)[0] for number, shared in zip(logs, _shared(list(logs)))]
    entangled = _collected((n // own, weights, 1) for (n, weights), own in zip(logs.items(), alone))
    pieces = *zip(alone, logs.values()), *_refined(entangled).items()
    return _collected([*small, *((number, weights, 1) for number, weights in pieces)])
