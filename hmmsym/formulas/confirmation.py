"""Whether a saved formula's text is right, by its exact value on seeded random models.

The value follows the text alone, and shares no code with the derivation or with `evaluation.py`.
Each index has an axis of its own, so that NumPy's broadcasting does the bookkeeping.

So that every value is rational, log stands for a random function with log(xy) = log x + log y: each
prime gets its own number. The logarithms of primes are linearly independent, so an identity that
holds for true logarithms holds for these, and one that does not almost surely fails.
"""

import math
import random
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import zip_longest

import numpy as np
from flint import fmpq

from hmmsym.algebra import syntax
from hmmsym.algebra.arrays import Array
from hmmsym.algebra.logs import LogLinear
from hmmsym.algebra.rational import ZERO, Scalar
from hmmsym.algebra.syntax import Operation, Syntax
from hmmsym.formulas import evaluation, regimes
from hmmsym.formulas.clusters import Regime, Role, WeightedTerms
from hmmsym.formulas.notation import EITHER, SITE_LETTERS
from hmmsym.formulas.sums import NamedArrays
from hmmsym.runtime import limits
from hmmsym.runtime.errors import InputError, LimitError

_FACTORED_BITS = 128  # a logarithm's argument is a ratio of entries, and far smaller
# The alphabet's size, and the states of λ and μ where they are free. All differ, so that an index
# with the wrong range is seen.
_SIZES = (2, (3, 4)), (3, (2, 2))


@cache
def stand_in_log(value: Scalar) -> fmpq:
    """The rational number that stands for the logarithm of a positive one."""
    if not isinstance(value, fmpq) or value <= 0 or value.height_bits() > _FACTORED_BITS:
        raise InputError("a logarithm is not that of a ratio of probabilities")
    top, bottom = (
        sum(power * random.Random(int(prime)).getrandbits(60) for prime, power in side.factor())
        for side in (value.p, value.q)
    )
    return fmpq(top - bottom)


def stand_in(value: LogLinear) -> Scalar:
    """An exact number, with `stand_in_log` for its logarithms."""
    return sum((weight * stand_in_log(argument) for argument, weight in value.logs), value.rational)


def _entrywise(operation: Callable[..., Scalar], *operands: object) -> Array:
    arrays = [np.asarray(operand, dtype=object) for operand in operands]
    sizes = zip_longest(*(reversed(array.shape) for array in arrays), fillvalue=1)
    limits.ENTRIES.check(math.prod(map(max, sizes)))
    return np.asarray(np.frompyfunc(operation, len(arrays), 1)(*arrays), dtype=object)


def _parsed(text: str) -> Syntax:
    """The tree of a formula, in which SymPy's range (i, 0, s - 1) has become range(i, s)."""
    text = re.sub(r"IndexedBase\('(\w+)'\)", r"\1", text)
    try:
        with limits.unlimited():  # the expanded form of a high order has millions of characters
            return syntax.parse(re.sub(r"\((\w+), 0, (\w+) - 1\)", r"range(\1, \2)", text))
    except LimitError:
        raise InputError("no formula is nested so deeply") from None


def _without_matrices(left: str, right: str) -> tuple[str, str]:
    """A definition of version 1 with its matrix products written in indices. Others are kept.

    K[x] = diag_i*r[i,x]/p[x] is a diagonal matrix, and q*K[x]*T**2*K[y]*1 runs from the row q to
    a column of ones.
    """
    if right.startswith("diag_i*"):
        return left.replace("[", "[i,"), right.removeprefix("diag_i*")
    found = re.fullmatch(r"(q\w*)((?:\*K\w*\[\w+\]|\*T\w*(?:\*\*\d)?)*)\*1", right)
    if not found:
        return left, right
    entries, last = [f"{found[1]}[state0]"], 0
    for name, symbol, power in re.findall(r"([KT]\w*)(?:\[(\w+)\]|\*\*(\d))?", found[2]):
        if symbol:
            entries.append(f"{name}[state{last},{symbol}]")
        for _ in range(0 if symbol else int(power or 1)):
            entries.append(f"t{name[1:]}[state{last},state{last + 1}]")
            last += 1
    return left, f"sum_{{{','.join(f'state{k}' for k in range(last + 1))}}} {'*'.join(entries)}"


class PrintedFormulas:
    """The meaning of a formula's letters at λ's matrices, and for a divergence μ's.

    `where` holds the definitions, as text. Text without a value raises ValueError.
    """

    def __init__(
        self, regime: Regime, models: Sequence[NamedArrays], where: Mapping[str, str]
    ) -> None:
        self._regime, self._source = regime, models[0]
        suffixes = [""] if len(models) == 1 else [f"_{Role.SOURCE}", f"_{Role.SCORER}"]
        # Arrays by name and number of indices. p is not among them, as the text must define it.
        self._arrays = {
            (f"{name}{suffix}()", array.ndim): array
            for suffix, model in zip(suffixes, models)
            for name, array in model.items()
            if name != "p"
        }
        self._counts = {f"n{suffix}": len(model["t"]) for suffix, model in zip(suffixes, models)}
        self._counts["s"] = models[0]["m" if regime is Regime.HIGH_SNR else "r"].shape[1]
        self._axes: dict[Syntax, int] = {}  # from the last, which is −1
        self._unused: list[set[tuple[str, int]]] = []  # what each unused line defines
        for line in where.items():
            left, right = _without_matrices(*line)
            either = f"_{EITHER}"
            copies = suffixes if either in left else [either]
            keys = {self._define(left.replace(either, s), right.replace(either, s)) for s in copies}
            self._unused.append(keys)

    def value(self, text: str) -> fmpq:
        """The value of a formula, which must sum over every index and use every definition."""
        value = fmpq(self._array(_parsed(text)).item())
        if self._unused:
            raise InputError("a definition is never used, so nothing confirms it")
        return value

    def _define(self, left: str, right: str) -> tuple[str, int]:
        head, values = _parsed(left), self._array(_parsed(right))
        if not isinstance(head, Operation) or (head.name, len(head.operands)) in self._arrays:
            raise InputError(f"{left[:20]} is not a new name with indices")
        count, axes = len(head.operands), self._axes_of(head.operands)
        sizes = [values.shape[axis] for axis in axes]
        self._arrays[head.name, count] = np.moveaxis(values, axes, range(count)).reshape(sizes)
        return head.name, count

    def _axes_of(self, indices: Sequence[Syntax]) -> list[int]:
        return [self._axes.setdefault(index, -1 - len(self._axes)) for index in indices]

    def _at(self, array: Array, indices: Sequence[Syntax]) -> Array:
        """An array with its axes moved to those of the indices."""
        axes = self._axes_of(indices)
        return np.moveaxis(np.array(array, ndmin=-min(axes)), range(-array.ndim, 0), axes)

    def _array(self, tree: Syntax) -> Array:
        return syntax.evaluated(tree, self._meaning, _entrywise)

    def _meaning(self, part: str | Operation) -> Array:
        match part:
            case str() if found := re.fullmatch(r"(\w+?)_([0-9_]+)", part):  # a_123 is a at 3 sites
                sites = found[2].split("_") if "_" in found[2] else found[2]
                return self._meaning(Operation(f"{found[1]}()", tuple(map(self._site, sites))))
            case Operation("log()" | "ln()" | "log2()" as name, (argument,)):
                unit = stand_in_log(fmpq(2)) if name == "log2()" else 1
                return _entrywise(lambda value: stand_in_log(value) / unit, self._array(argument))
            case Operation("Sum()", (body, *indices)):
                return self._summed(self._array(body), indices)
            case Operation("E()", (Operation("+", terms),)):  # singly, as each touches few sites
                return np.asarray(sum(self._mean(self._array(term)) for term in terms))
            case Operation("E()", (body,)):
                return self._mean(self._array(body))
            case Operation(name, indices) if (key := (name, len(indices))) in self._arrays:
                self._unused = [keys for keys in self._unused if key not in keys]
                return self._at(self._arrays[key], indices)
        raise InputError("the text holds something that is not defined")

    def _size(self, values: Array, index: Syntax) -> int:
        """The number of values of an index, or 1 if the array does not depend on it."""
        axis = self._axes.get(index, -math.inf)
        return values.shape[int(axis)] if values.ndim >= -axis else 1

    def _summed(self, values: Array, indices: Sequence[Syntax]) -> Array:
        for given in indices:
            index, *count = given.operands if isinstance(given, Operation) else (given,)
            size = self._size(values, index)
            if size == 1 or any(self._counts.get(str(name)) != size for name in count):
                raise InputError("a sum has an index that it does not use, or a wrong range")
            values = values.sum(axis=self._axes[index], keepdims=True, initial=ZERO)
        return values

    def _site(self, number: int | str) -> str:
        return f"{SITE_LETTERS[self._regime]}_{number}"

    def _mean(self, values: Array) -> Array:
        """The mean over all sites: the last goes first, under its law given the one before."""
        sites = [n for n in range(1, 100) if self._size(values, self._site(n)) > 1]
        for n in range(max(sites, default=0), 0, -1):
            if self._regime is Regime.ALMOST_MEMORYLESS:
                law = self._at(self._source["q"] @ self._source["r"], [self._site(n)])
            elif n == 1:
                law = self._at(self._source["pi"], [self._site(n)])
            else:
                law = self._at(self._source["m"], [self._site(n - 1), self._site(n)])
            values = self._summed(values * law, [self._site(n)])
        return values


def is_right(
    regime: Regime,
    terms: WeightedTerms,
    text: object,
    where: object,
    *,
    entropy: bool,
    bits: bool,
) -> bool:
    """Whether `text`, with the definitions in `where`, has the value of the derived `terms`.

    Both are as a file gave them, in any version's spelling. They are parsed, and never run.
    """
    if not isinstance(text, str) or not isinstance(where, Mapping):
        return False
    if not all(isinstance(side, str) for line in where.items() for side in line):
        return False
    rng, unit = random.Random(0), stand_in_log(fmpq(2)) if bits else 1
    for symbols, states in _SIZES:
        drawn = (regimes.random_model(regime, count, symbols, rng) for count in states)
        models = [regimes.matrices(regime, m.process, regimes.VARIABLES[regime]) for m in drawn]
        if entropy:
            models = models[:1]
        try:
            value = PrintedFormulas(regime, models, where).value(text)
        except LimitError:
            raise
        except (ValueError, IndexError):  # ours, and NumPy's for indices that do not fit
            return False
        if value * unit != stand_in(evaluation.exact_value(regime, terms, models)):
            return False
    return True
