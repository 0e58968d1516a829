"""The letters of a formula: its entries, its indices, and a run's weight written out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hmmsym.formulas import sums
from hmmsym.formulas.clusters import Regime
from hmmsym.typeset import tree as t

EITHER = "eta"  # stands for λ or μ in a definition
_RUN_LETTERS = "abcdfgh"
_SYMBOL_LETTERS = {Regime.HIGH_SNR: "ijkln", Regime.ALMOST_MEMORYLESS: "xyzw"}
_STATE_LETTERS = {Regime.HIGH_SNR: "uvw", Regime.ALMOST_MEMORYLESS: "ijkl"}
SITE_LETTERS = {Regime.HIGH_SNR: "X", Regime.ALMOST_MEMORYLESS: "Y"}


def _letters(letters: str, count: int) -> list[str]:
    """So many names of indices: i, j, k if there are enough letters, and otherwise i_1, i_2, …"""
    if count <= len(letters):
        return list(letters[:count])
    return [f"{letters[0]}_{number}" for number in range(1, count + 1)]


@dataclass(frozen=True)
class Letters:
    """The names in one formula. An entropy has one model, so its names carry no λ or μ."""

    regime: Regime
    entropy: bool

    def of(self, name: str, model: str) -> str:
        return name if self.entropy else f"{name}_{model}"

    def run_name(self, length: int) -> str:
        """The letter of a run's weight: a for one place, b for two, and after h come aa and bb."""
        shortest = 3 if self.regime is Regime.HIGH_SNR else 2
        rounds, letter = divmod(length - shortest, len(_RUN_LETTERS))
        return _RUN_LETTERS[letter] * (rounds + 1)

    def symbols(self, count: int) -> list[str]:
        return _letters(_SYMBOL_LETTERS[self.regime], count)

    def states(self, count: int) -> list[str]:
        return _letters(_STATE_LETTERS[self.regime], count)

    def entries(
        self, entries: Sequence[sums.ArrayEntry], model: str, indices: Mapping[int, str]
    ) -> list[t.Indexed]:
        return [
            t.Indexed(self.of(name, model), tuple(indices[i] for i in at)) for name, at in entries
        ]


def index_names(
    definition: sums.SumOfProducts, symbols: Sequence[str], states: Sequence[str]
) -> dict[int, str]:
    return dict(zip(definition.symbols, symbols)) | dict(zip(definition.states, states))
