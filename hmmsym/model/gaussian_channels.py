"""Channels that filter the levels of their inputs, and add Gaussian noise."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np

from hmmsym.algebra import functions, reals
from hmmsym.algebra.arrays import Array, filled
from hmmsym.algebra.rational import ONE, ZERO, Scalar, all_names
from hmmsym.model import composition, entries, hmm, real_entries, tables
from hmmsym.model.channels import Channel, assembled
from hmmsym.model.densities import Gaussian, exact_array
from hmmsym.model.entries import EntryLike, ParameterValues, Symbols, located
from hmmsym.model.hmm import HMM
from hmmsym.model.matrices import EdgeEmitting
from hmmsym.model.process import Labels, Process
from hmmsym.model.tables import Names, NamesLike, VectorLike
from hmmsym.runtime import limits
from hmmsym.runtime.errors import HypothesisError, InputError
from hmmsym.runtime.wording import counted


class GaussianChannel(Channel):
    """The channel that `gaussian_channel` gives: a finite filter, and then noise.

    The filter is a `Channel` whose state is the last inputs, and whose outputs are the components
    of `noise`: one for each value that the filtered levels can take.
    """

    tables: Mapping[str, Array]  # the levels, the taps and the variance
    _name: str

    @cached_property
    def _outputs(self) -> list[Scalar]:
        """The filtered level for each word of inputs, with the newest input first."""
        levels, taps = self.tables["levels"], self.tables["taps"]
        words = product(levels, repeat=len(taps))
        return [functions.tidied(np.array(word) @ taps) for word in words]

    @cached_property
    def noise(self) -> Gaussian:
        """The density of the output, for each distinct output of the filter."""
        return Gaussian(list(dict.fromkeys(self._outputs)), self.tables["variance"].item())

    @cached_property
    def filter(self) -> Channel:
        """The channel without its noise."""
        places = {value: k for k, value in enumerate(dict.fromkeys(self._outputs))}
        inputs, states = len(self.input_alphabet), self.states
        limits.ENTRIES.check(inputs * len(places) * states**2)
        edges = filled((inputs, len(places), states, states), ZERO)
        for word, value in enumerate(self._outputs):
            edges[word // states, places[value], word % states, word // inputs] = ONE
        labels = Labels(self.name, tuple(map(str, places.values())))
        return assembled([Process(EdgeEmitting(G), None, labels) for G in edges], self.inputs)

    def output(self, source: HMM) -> HMM:
        """The model of what is received from a source."""
        process = source.process
        if self.states > 1 and set(process.start_support).difference(*process.closed_classes):
            raise HypothesisError(
                f"{source.name or 'the source'} starts in a state that it leaves for good, so "
                "the inputs in the filter at the start have no law. Leave out its `start`"
            )
        found = real_entries.tidied(composition.output(process, self.filter))
        found = Process(found.matrices, found.given_start, replace(found.labels, symbols=None))
        return hmm.wrapped(found, source.sympy_symbols, self.sympy_symbols, densities=self.noise)

    @property
    def responses(self) -> tuple[Process, ...]:
        """What the engines for a finite alphabet read. This channel refuses them all."""
        raise HypothesisError(
            f"this needs a finite alphabet, and {self.name or 'the channel'} adds Gaussian noise"
        )

    def subs(self, values: ParameterValues | None = None, /, **more: EntryLike) -> GaussianChannel:
        """The channel with parameters set to numbers or expressions, all at once."""
        symbols = dict(self.sympy_symbols)
        settings = entries.settings({**(values or {}), **more}, symbols)
        with located(self.name):
            hmm.require_parameters(settings, self.parameters)
            changed = {key: hmm.with_settings(settings, old) for key, old in self.tables.items()}
            return _checked(changed, self.inputs, self.name, symbols)

    @property
    def name(self) -> str:
        return self._name

    @property
    def states(self) -> int:
        return int(len(self.input_alphabet) ** (len(self.tables["taps"]) - 1))

    @property
    def rescaled(self) -> bool:
        return False

    @property
    def input_alphabet(self) -> Names:
        return self.inputs or tuple(map(str, range(len(self.tables["levels"]))))

    @property
    def parameters(self) -> Names:
        return reals.free(all_names(x for array in self.tables.values() for x in array.flat))

    @property
    def _key(self) -> tuple[object, ...]:
        return self.inputs, *(tuple(array.flat) for array in self.tables.values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GaussianChannel) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        free = f", in {', '.join(self.parameters)}" if self.parameters else ""
        levels, taps = (counted(len(self.tables[f"{part}s"]), part) for part in ("level", "tap"))
        return f"<{f'Channel {self.name}'.strip()}: {levels}, {taps}, Gaussian noise{free}>"


def _checked(
    arrays: Mapping[str, Array], inputs: Names | None, name: str, symbols: Symbols
) -> GaussianChannel:
    """The channel with these exact levels, taps and variance, if they define one."""
    levels, taps, variance = arrays.values()
    if (levels.ndim, taps.ndim, variance.ndim) != (1, 1, 0):
        raise InputError("`levels` and `taps` are lists of numbers, and `variance` is one number")
    if inputs and len(inputs) != len(levels):
        raise InputError(f"there are {len(inputs)} `inputs` for {len(levels)} levels")
    if reals.is_constant(variance.item()) and reals.sign(variance.item()) != 1:
        raise InputError("the variance of the noise must be above 0")
    limits.ENTRIES.check(limits.power(len(levels), 2 * len(taps) - 1))
    channel = object.__new__(GaussianChannel)
    vars(channel).update(tables=arrays, inputs=inputs, _name=name)
    vars(channel).update(sympy_symbols=hmm.held(channel.parameters, symbols))
    return channel


def gaussian_channel(
    levels: VectorLike,
    taps: VectorLike | None = None,
    variance: EntryLike = 1,
    *,
    inputs: NamesLike | None = None,
    name: str = "",
) -> Channel:
    """The channel whose output at time t is Σ_j taps[j]·levels[input at t − j], plus noise.

    The noise is Gaussian and white. The filter has been running on its source for ever.

    Parameters
    ----------
    levels : list or dict
        The number that is sent for each input. The keys of a dictionary name the inputs.
    taps : list, optional
        The first multiplies the newest input. By default there is no filter.
    variance : number or expression
        Of the noise. It is not the standard deviation.
    inputs : list of str or int, optional
        The names of the inputs, in the order of a list of levels.
    name : str
        What messages call the channel.

    Returns
    -------
    Channel

    Raises
    ------
    InputError
        If the variance is not positive, or the names do not fit.

    Examples
    --------
    >>> dicode = hs.gaussian_channel([1, -1], [1, -1], variance=2)
    >>> dicode
    <Channel: 2 levels, 2 taps, Gaussian noise>
    >>> f"{hs.information_rate(hs.iid([0.5, 0.5]), dicode, 8, bits=True):.7f}"
    '0.4433417'
    """
    symbols: Symbols = {}
    with located(name):
        with located("levels"):
            keys, items = tables.labelled_items(levels, "levels")
        if keys and inputs is not None:
            raise InputError("the keys of `levels` name the inputs, so leave out `inputs`")
        given = {"levels": items, "taps": [1] if taps is None else taps, "variance": variance}
        arrays = {part: exact_array(values, part, symbols) for part, values in given.items()}
        return _checked(arrays, keys or tables.read_names(inputs, "inputs"), name, symbols)
