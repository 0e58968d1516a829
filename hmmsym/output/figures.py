"""Figures, sized for one column. Each function takes Matplotlib axes or makes them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from flint import fmpq

from hmmsym.answers.path import answer
from hmmsym.answers.series_types import DecimalSeries
from hmmsym.api.arguments import Second, number, q_or_channel, subject_of
from hmmsym.api.conditional import conditional_values_of
from hmmsym.formats.extras import optional
from hmmsym.formats.libraries import ChannelLike
from hmmsym.model import parameters
from hmmsym.model.hmm import ModelLike
from hmmsym.question import options
from hmmsym.question.forms import (
    AsNumber,
    AsSeries,
)
from hmmsym.question.options import Name, NumberLike
from hmmsym.question.question import ask
from hmmsym.question.statistics import (
    ChannelCapacity,
    Expectation,
    Statistic,
)
from hmmsym.question.subjects import Subject
from hmmsym.results.matrix import Matrix
from hmmsym.results.rates import Estimate
from hmmsym.results.settling import Settling
from hmmsym.runtime.errors import HypothesisError, InputError, LimitError
from hmmsym.runtime.progress import track
from hmmsym.series.settling import Proof
from hmmsym.typeset import names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIZE, _FONT = (3.15, 2.4), 8  # inches, within 229.5 pt; points
_BLUE, _ORANGE, _GREY = "#0072b2", "#d55e00", "#d9d9d9"
_CURVE_POINTS, _RATE_EVERY = 121, 8
_MOST_MARKERS = 40
_ORDER, _CAPACITY_ORDER = 12, 2  # of the series that is drawn, by default


def _axes(ax: Axes | None) -> Axes:
    axes: Axes = (
        ax or optional("matplotlib.pyplot", "plot").subplots(figsize=_SIZE, layout="constrained")[1]
    )
    axes.tick_params(labelsize=_FONT)
    return axes


def _label(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(x, fontsize=_FONT + 1)
    ax.set_ylabel(y, fontsize=_FONT + 1)


def _variable(name: str) -> str:
    code = names.symbol(name)[0]
    return name if "\\text" in code else f"${code}$"


def _draw_series(
    ax: Axes,
    subject: Subject,
    statistic: type[Statistic],
    variable: str,
    order: int,
    points: list[fmpq],
) -> None:
    """Draw the partial sums and the Padé approximants at these points."""
    expansion: DecimalSeries = answer(
        ask(subject, AsSeries, statistic, order=order, var=variable, digits=30, method="exact")
    )
    points = [x for x in points if x * expansion.point.side > 0 or not expansion._holds_logarithm]
    terms, xs = [expansion._terms_at(x) for x in points], [float(x) for x in points]
    sums = [float(subject.unit.ball(at.total())) for at in terms]
    ax.plot(xs, sums, "--", color=_ORANGE, linewidth=1.2, label=f"series to order {order}")
    approximants = [float(subject.unit.ball(at.pade(order))) for at in terms]
    ax.plot(xs, approximants, color=_BLUE, linewidth=1.2, label="Padé approximant")


def rate_figure(
    subject: Subject,
    between: Sequence[NumberLike],
    order: int | None,
    var: Name | None,
    ax: Axes | None,
    capacity: bool = False,
) -> Axes:
    """The axes of `plot_rate`, for a subject."""
    statistic = ChannelCapacity if capacity else Expectation
    order = (_CAPACITY_ORDER if capacity else _ORDER) if order is None else order
    subject = ask(subject, AsNumber, statistic).subject
    variable = parameters.expansion_variable(var, subject)
    parameters.require_numbers(subject, but=(variable,))
    low, high = (options.number("between", end) for end in between)
    if not low < high:
        raise InputError("the range must run from a lower value to a higher one")
    points = [low + (high - low) * k / (_CURVE_POINTS - 1) for k in range(_CURVE_POINTS)]
    marked = points[::_RATE_EVERY]
    found = [
        number(subject.with_values({variable: x}), statistic, digits=4)
        for x in track(marked, "rates")
    ]
    kind = "estimated" if any(isinstance(rate, Estimate) for rate in found) else "certified"
    ax = _axes(ax)
    (rates,) = ax.plot(
        [*map(float, marked)],
        [*map(float, found)],
        "o",
        color="black",
        markersize=3,
        label=f"{kind} {statistic.noun}",
        zorder=3,
    )
    ax.set_ylim(ax.get_ylim())
    try:
        _draw_series(ax, subject, statistic, variable, order, points)
    except (HypothesisError, LimitError):  # there is no curve, so the points are joined
        rates.set(linestyle="-", linewidth=0.8)
    _label(ax, _variable(variable), f"${found[0].question.symbol.latex}$ ({subject.unit})")
    ax.legend(fontsize=_FONT, frameon=False)
    return ax


def convergence_figure(subject: Subject, n: int | None, ax: Axes | None) -> Axes:
    """The axes of `plot_convergence`, for a subject."""
    symbols = 2 if subject.is_continuous else subject.p.alphabet_size
    n = n or int(np.clip(14 / np.log(1 + symbols), 2, 12))
    values, limit = conditional_values_of(subject, n, None, 0), number(subject, Expectation)
    if limit.infinite:
        raise HypothesisError(f"the rate is infinite: {limit.method}")
    ax, letter, lengths = _axes(ax), subject.kind.letter, range(1, n + 1)
    ax.plot(
        lengths,
        values,
        "o-" if n <= _MOST_MARKERS else "-",
        color=_BLUE,
        markersize=3,
        linewidth=1,
        label=f"${letter}_N$",
    )
    if any(value.sampled for value in values):
        spread = 2 * np.array([value.error for value in values])
        ax.fill_between(
            lengths,
            values - spread,
            values + spread,
            color=_BLUE,
            alpha=0.3,
            linewidth=0,
            label="two standard errors",
        )
    ax.axhline(float(limit), color="black", linewidth=0.8, label=f"limit ({limit.kind})")
    ax.locator_params(axis="x", integer=True)
    _label(ax, "$N$", f"${letter}_N$ ({limit.unit})")
    ax.legend(fontsize=_FONT, frameon=False)
    return ax


def plot_rate(
    p: ModelLike,
    q: Second = None,
    *,
    between: Sequence[NumberLike],
    order: int | None = None,
    var: Name | None = None,
    channel: ChannelLike | None = None,
    capacity: bool = False,
    bits: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The rate against a parameter, beside its series and its Padé approximant, if it has them.

    Parameters
    ----------
    p, q, var, bits
        As in `kl_series`. With one model it is the entropy rate, and with a `Channel` for q the
        information rate.
    order : int, optional
        Of the series. By default 12, or 2 for a capacity.
    capacity : bool
        Draw the channel's capacity for sources with the words of p.
    between : pair of numbers
        The range of the parameter.
    channel : Channel, optional
        The same as giving it for q.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If another parameter has no value, or the models are not valid on the whole range.

    Examples
    --------
    >>> ax = hs.plot_rate(hs.binary_symmetric(0.2), between=(0, 0.3), order=8)
    >>> [line.get_label() for line in ax.lines]
    ['certified rate', 'series to order 8', 'Padé approximant']
    """
    subject = subject_of(p, q_or_channel(q, channel), "order", bits=bits)
    return rate_figure(subject, between, order, var, ax, capacity)


def plot_convergence(
    p: ModelLike,
    q: Second = None,
    *,
    n: int | None = None,
    bits: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """D_N against N, with its limit, and with a band of errors where it is sampled.

    Parameters
    ----------
    p, q, bits
        As in `conditional_values`.
    n : int, optional
        By default 12, or as far as a million words allow.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    HypothesisError
        If the rate is infinite.

    Examples
    --------
    >>> hs.plot_convergence(hs.example("p"), n=5).get_ylabel()
    '$H_N$ (nats)'
    """
    return convergence_figure(subject_of(p, q, "n", bits=bits), n, ax)


def plot_settling(result: Settling, ax: Axes | None = None) -> Axes:
    """Which coefficients of D_N are proved final, beside Zuk's bound k + 2 where that applies.

    Parameters
    ----------
    result : Settling
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> hs.plot_settling(hs.settling(hs.binary_symmetric(), order=2)).get_xlabel()
    '$N$'
    """
    ax, lengths = _axes(ax), range(1, len(result.found.whole[0].values) + 1)
    cells = [
        (n, k, first is not None and n >= first)
        for k, first in enumerate(result.settles_at)
        for n in lengths
    ]
    for final, colour, label in ((True, _BLUE, "final"), (False, _GREY, "not final")):
        chosen = [(n, k) for n, k, is_final in cells if is_final == final]
        ax.bar(
            [n for n, _ in chosen],
            0.9,
            0.9,
            [k - 0.45 for _, k in chosen],
            color=colour,
            label=label,
        )
    if result.found.proof is not Proof.FIXED_POINT:
        orders = range(len(result.bounds))
        ax.plot(
            result.bounds,
            orders,
            "o",
            color="white",
            markeredgecolor="black",
            markersize=4,
            label="$N = k + 2$",
        )
    ax.locator_params(integer=True)
    _label(ax, "$N$", "order $k$")
    ax.legend(
        fontsize=_FONT,
        frameon=False,
        ncols=3,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        columnspacing=1,
    )
    return ax


def plot_distances(result: Matrix, ax: Axes | None = None) -> Axes:
    """The matrix of rates as a heat map. Infinite entries are blank, with a mark.

    Parameters
    ----------
    result : Distances
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = hs.plot_distances(hs.distances({"fair": hs.iid([0.5, 0.5]), "sure": hs.iid([1, 0])}))
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['fair', 'sure']
    """
    ax, count = _axes(ax), len(result.names)
    image = ax.imshow(np.ma.masked_invalid(result.values), cmap="viridis")
    if count <= _MOST_MARKERS // 2:
        for i, j in np.argwhere(np.isinf(result.values)):
            ax.text(j, i, r"$\infty$", ha="center", va="center", fontsize=_FONT)
        ax.set_xticks(range(count), result.names, rotation=90, parse_math=False)
        ax.set_yticks(range(count), result.names, parse_math=False)
    bar = ax.figure.colorbar(image, ax=ax)
    bar.ax.tick_params(labelsize=_FONT)
    bar.set_label(f"divergence rate ({result.question.subject.unit})", fontsize=_FONT + 1)
    _label(ax, "scoring model", "source")
    return ax
