"""Series of rare transitions, bursts and slips, against certified rates at tiny values."""

import math
import random

import mpmath
import pytest
import sympy as sp
from flint import arb, fmpq
from helpers import example, holds, laws, run

import hmmsym as hs
from hmmsym.algebra.precision import working_precision
from hmmsym.answers.by_terms import ByTerms
from hmmsym.numeric import rates
from hmmsym.numeric.outcome import Goal
from hmmsym.question.subjects import Subject
from hmmsym.series.point import Point
from hmmsym.series.rare.first_order import LoneEvents

d = sp.Symbol("d")
NOISY = [["9/10", "1/10"], ["1/5", "4/5"]]
SLOW = hs.binary_symmetric("d", "1/10")
GILBERT = hs.HMM([[1 - d, d], ["1/10", "9/10"]], [[1, 0], ["1/2", "1/2"]])


def switching(up, down, emission=NOISY):
    return hs.HMM([[1 - up, up], [down, 1 - down]], emission)


def series_of(models, order, **options):
    return (hs.entropy_series if len(models) == 1 else hs.kl_series)(*models, order, **options)


def remainder(models, series, decades):
    """The certified rate less the series, over the variable, where that is 10^−decades."""
    at = sp.Rational(1, 10**decades)
    there = Subject.of([m.subs(d=at) if m.parameters else m for m in models]).quantity
    truth = rates.certified(there, Goal(decades + 4, quick=0.4))
    with working_precision(40):
        total = arb(str(sp.N(series.as_expr().subs(d, at), 40)))
        return (truth - total) * 10**decades


def assert_first_order(models, decades=7, within=2e-3):
    series = series_of(models, 1, digits=11 if decades > 6 else 7)
    assert "o (d)" in series.latex()
    assert abs(remainder(models, series, decades)) < within


def test_a_slow_chain_through_flips():
    series = hs.entropy_series(SLOW, 1, digits=10)
    assert series.ok and holds(series[1].constant, "0.104841128651", 1e-12)
    assert series[1].logarithm.expr == -1 and series[0].kind == "exact"
    assert series.to_dict()["kind"] == "estimate" and hs.check_result(series.to_dict())
    assert hs.check(example("bsc"), claim="h(epsilon) + O(p*log(p))", order=0, var="p")
    with pytest.raises(hs.HypothesisError, match=r"weight -1 of log\(d\).*`digits`"):
        hs.entropy_series(SLOW, 1)


@pytest.mark.parametrize("seed", range(3))
def test_random_switches_with_zeros_and_moving_emissions(seed):
    rng = random.Random(seed)
    emission = sp.Matrix(laws(rng, 2, 2 + seed % 2, zeros=0.2))
    emission[0, :2] = (emission[0, :2] + sp.Matrix([[d, 0]])) / (1 + d)
    emission[0, 2:] /= 1 + d
    assert_first_order([switching(rng.randint(1, 3) * d, d + d**2, emission)])


def test_three_states_one_of_which_is_entered_more_rarely():
    moves = [[1 - d - d**2, d, d**2], [2 * d, 1 - 2 * d, 0], [0, d, 1 - d]]
    model = hs.HMM(moves, [[0.8, 0.2, 0], [0, 1, 0], [0, 0.1, 0.9]])
    assert_first_order([model], decades=5, within=1e-2)


def test_the_divergence_with_the_same_emissions_is_symbolic():
    a, b, u, v, e, f = sp.symbols("a b u v e f", positive=True)
    emission = [[1 - e, e], [f, 1 - f]]
    p, q = switching(a * d, b * d, emission), switching(u * d, v * d, emission)
    series = hs.kl_series(p, q, 1, var=d)
    jumps = b * (a * sp.log(a / u) - a + u) + a * (b * sp.log(b / v) - b + v)
    assert series[0] == 0 and sp.simplify(sp.expand_log(series[1] - jumps / (a + b))) == 0
    assert hs.check_result(series.to_dict())


@pytest.mark.parametrize(
    "q",
    [
        switching(d**2, 3 * d),
        switching(d, 2 * d, [["19/20", "1/20"], ["1/4", "3/4"]]),
        hs.HMM([[1 - d, d], ["3/4", "1/4"]], [["3/5", "2/5"], ["1/2", "1/2"]]),
    ],
    ids=["rarer", "other emissions", "bursts"],
)
def test_scorers_unlike_the_source(q):
    assert_first_order([switching(d, 2 * d), q], decades=6, within=2e-2)


def test_false_alarms_bring_the_power_that_the_refusal_names():
    models = [SLOW, hs.binary_symmetric("d", "1/1000")]
    with pytest.raises(hs.HypothesisError, match=r"can be had is 0.*about d\^0\.636"):
        hs.kl_series(*models, 1, digits=4)
    series = hs.kl_series(*models, 0)
    assert "o (1)" in series.latex()
    far, near = (float(remainder(models, series, k)) / 10**k for k in (6, 12))
    assert math.log10(far / near) / 6 == pytest.approx(0.636, abs=0.06)


def test_gilberts_bursts_against_the_entropy_of_their_gaps():
    rate, more, last = mpmath.mpf(10) / 11, mpmath.mpf(9) / 20, mpmath.mpf(2) / 11
    gap = -more * mpmath.log(more) / (1 - more) ** 2 - last * mpmath.log(last)
    first = hs.entropy_series(GILBERT, 1, digits=8)[1]
    assert first.constant.reached and first.logarithm.expr == sp.Rational(-10, 11)
    assert holds(first.constant, rate * (1 - mpmath.log(rate) + gap / last), 1e-14)


def test_bursts_that_only_differ_in_their_rate_have_an_exact_divergence():
    series = hs.kl_series(GILBERT, GILBERT.subs(d="c*d"), 1, var="d")
    assert sp.expand(series[1] * 11 / 10) == sp.sympify("c - 1 - log(c)")


def test_a_burst_that_its_background_could_emit_is_exact_and_names_the_next_power():
    model = hs.HMM([[1 - d, d], ["1/2", "1/2"]], NOISY)
    series = hs.entropy_series(model, 1)
    assert sp.expand(series[1] - sp.Rational(14, 5) * sp.log(3)) == 0
    with pytest.raises(hs.HypothesisError, match=r"can be had is 1.*about d\^1\.64"):
        hs.entropy_series(model, 2)
    far, near = (float(remainder([model], series, k)) for k in (4, 8))
    assert math.log10(far / near) / 4 == pytest.approx(0.64, abs=0.03)


def test_a_burst_with_a_symbol_of_its_own_in_a_noisy_background():
    model = hs.HMM([[1 - d, d], ["1/2", "1/2"]], [[0.9, 0.1, 0], [0.4, 0.4, 0.2]])
    assert_first_order([model], decades=6)


def test_slips_of_phase():
    assert_first_order([hs.HMM([[d, 1 - d], [1 - 2 * d, 2 * d]], NOISY)], decades=6)


def test_the_information_of_a_channel_that_slips_by_one_symbol():
    """A state is the last input, and whether the channel now sends that in place of the next."""
    responses = []
    for x in (0, 1):
        edges = [sp.zeros(4), sp.zeros(4)]
        for last, late in ((0, 0), (0, 1), (1, 0), (1, 1)):
            row = edges[last if late else x]
            row[2 * last + late, 2 * x + late], row[2 * last + late, 2 * x + 1 - late] = 1 - d, d
        responses.append(hs.HMM.from_edges(edges))
    series = hs.information_series(
        hs.iid([0.5, 0.5]), hs.Channel.with_states(responses), 1, digits=8
    )
    assert series.ok and series[1].logarithm.expr == 1 and "o (d)" in series.latex()
    assert holds(series[1].constant, "-0.1068581791", 1e-10)  # as cutting its sums gives


def test_a_false_slip_takes_two_slips():
    def slipping(noise):
        return hs.HMM([[d, 1 - d], [1 - d, d]], [[1 - noise, noise], [noise, 1 - noise]])

    with pytest.raises(hs.HypothesisError, match=r"about d\^0\.636"):
        hs.kl_series(slipping(sp.Rational(1, 10)), slipping(sp.Rational(1, 1000)), 1)
    found = hs.kl_series(slipping(sp.Rational(1, 10)), slipping(sp.Rational(1, 50)), 1, digits=3)
    steady = hs.kl_series(SLOW, hs.binary_symmetric("d", "1/50"), 1, digits=8)  # the same process
    assert holds(found[1], steady[1].value, 1e-8)


def test_a_slip_within_a_class_can_bring_a_power_below_two():
    """Symbol 0 keeps the state, and fits the second state five times better."""
    edges = [
        [[(1 - 10 * d) / 10, d], [0, "1/2"]],
        [["1/2", 0], ["1/4", 0]],
        [[0, "2/5"], [0, "1/4"]],
    ]
    model = hs.HMM.from_edges(edges)
    with pytest.raises(hs.HypothesisError, match="no finite form was found for coefficient 2"):
        hs.entropy_series(model, 2)
    (term,) = Subject.of([model]).quantity
    assert LoneEvents(term, "d", "d").next_power() == pytest.approx(math.log(10, 5))


def test_a_detour_on_a_symbol_that_the_source_lacks_raises_no_alarm():
    zero = [[(1 - d) * 81 / 100 - d**3, d**3], [d**3, (1 - d) * 999 / 1000 - d**3]]
    q = hs.HMM.from_edges([zero, [[(1 - d) * 19 / 100, 0], [0, (1 - d) / 1000]], [[0, d], [d, 0]]])
    assert hs.cross_entropy_series(hs.iid([0.9, 0.1, 0]), q, 1)[1] == 1


def test_hidden_classes_have_order_zero_as_the_mean_of_their_rates():
    source = hs.markov_chain([[0.5, 0.5], [1, 0]])
    channel = hs.gilbert_elliott_channel("d", "2*d", "1/100", "1/4")
    good, bad = (
        hs.information_rate(source, hs.binary_symmetric_channel(e), digits=7) for e in (0.01, 0.25)
    )
    series = hs.information_series(source, channel, 0, digits=6)
    assert holds(series[0], (2 * good.value + bad.value) / 3, 1e-7)
    with pytest.raises(hs.HypothesisError, match="highest order that can be had is 0"):
        hs.information_series(source, channel, 1, digits=6)


def test_an_event_is_followed_for_as_long_as_the_source_is_in_it():
    """P emits 1, twelve 0s and 1. Q has long been sure that the burst is over."""
    moves = sp.eye(15).row_insert(15, sp.eye(15)[0, :])[1:, :]
    moves[0, :2] = [[1 - d, d]]
    echo = hs.HMM(moves, [[1, 0], [0, 1], *[[1, 0]] * 12, [0, 1]])
    brief = hs.HMM([[1 - d, d], ["9/10", "1/10"]], [[1, 0], ["1/2", "1/2"]])
    first = hs.cross_entropy_series(echo, brief, 1, digits=5)[1]
    entered, ended = 0.5 / 0.95, 0.9 / 0.95
    assert holds(first.constant, entered - math.log(entered * 0.05**13 * ended), 1e-12)


def test_an_event_with_a_long_quiet_end_is_not_cut_short():
    g = sp.Rational(1, 10**9)
    long = hs.HMM([[1 - d, d, 0], [0, 0, 1], [g, g, 1 - 2 * g]], [[1, 0], [0, 1], [1, 0]])
    with pytest.raises(hs.HypothesisError, match="last too long"):
        hs.cross_entropy_series(long, GILBERT, 1, digits=4)


def test_phases_that_emit_nearly_alike_are_not_taken_as_told_apart(monkeypatch):
    monkeypatch.setattr("hmmsym.series.rare.excursions._MOST_WORK", 3e5)
    with pytest.raises(hs.HypothesisError, match="last too long"):
        hs.entropy_series(hs.binary_symmetric("1 - d", "0.49999"), 1, digits=3)


def test_both_methods_give_one_constant_for_a_switch(monkeypatch):
    by_grid = hs.entropy_series(switching(d, 2 * d), 1, digits=11)[1].constant
    monkeypatch.setattr(LoneEvents, "_only_switches", False)
    by_swarm = hs.entropy_series(switching(d, 2 * d), 1, digits=6)[1].constant
    assert holds(by_swarm, by_grid.value) and by_swarm.reached


def test_the_information_of_a_slow_source():
    source = hs.markov_chain([[1 - d, d], [d, 1 - d]])
    series = hs.information_series(source, example("flip").subs(epsilon=0.1), 1, digits=9)
    assert series[0] == 0 and holds(series[1].constant, "0.104841128651", 1e-12)


@pytest.mark.parametrize(
    "models, reach, cause",
    [
        (
            [hs.HMM([[1 - d, 0, d], [0, 1 - 2 * d, 2 * d], [d, d, 1 - 2 * d]], [NOISY[0], *NOISY])],
            "can be had is 0",
            "emit alike",
        ),
        (
            [GILBERT, GILBERT.subs(d="d**2")],
            "can be had is 0",
            "rarer still",
        ),
        (
            [hs.iid([0.2, 0.8]), hs.HMM([[1 - d, d], [0.1, 0.9]], NOISY)],
            "no order",
            "may fit the source better",
        ),
        (
            [switching(d, d), hs.HMM([[1 - d, d], [0, 1]], NOISY, [1, 0])],
            "no order",
            "do not restore",
        ),
    ],
)
def test_refusals_name_the_highest_order(models, reach, cause):
    with pytest.raises(hs.HypothesisError, match=f"{reach}.*{cause}"):
        series_of(models, 1, digits=4)
    if reach != "no order":
        assert abs(remainder(models, series_of(models, 0), 2)) < 30


def test_states_that_differ_only_in_their_rare_symbols_are_refused_for_that():
    with pytest.raises(hs.HypothesisError, match=r"can be had is 0.*rare symbols that show"):
        hs.entropy_series(switching(d**2, d**2, [[1 - d, d], [1 - 2 * d, 2 * d]]), 1)


def test_states_that_emit_alike_and_lead_nowhere_else():
    model = switching(d, 2 * d, [[(1 + d) / 3, (2 - d) / 3], ["1/3", "2/3"]])
    assert abs(remainder([model], hs.entropy_series(model, 1), 6)) < 1e-3


def test_the_remainder_stays_small_o_in_sums_and_claims():
    p, q = switching(d, d), switching(2 * d, d)
    series = hs.kl_series(p, q, 1)
    assert "o (d)" in (series - hs.entropy_series(hs.iid([1 - d, d]), 3)).latex()
    assert "O (d \\log d)" in (series + hs.entropy_series(hs.iid([1 - d, d]), 0)).latex()
    claim = "d*(1 - log(2))/2"
    assert hs.check(p, q, claim=f"{claim} + o(d)", order=1)
    assert not hs.check(p, q, claim="d/2 + o(d)", order=1)
    for bound in ("O(d**2)", "O(d**2*log(d))"):
        with pytest.raises(hs.HypothesisError, match="needs order 2"):
            hs.check(p, q, claim=f"{claim} + {bound}", order=1)


def test_verification_is_by_certified_rates_and_can_fail(monkeypatch):
    monkeypatch.setattr("hmmsym.checking.by_numbers._SECONDS", 0.4)
    monkeypatch.setattr("hmmsym.numeric.costs.JUDGED_POINTS", 2)
    series = hs.kl_series(switching(d, d), switching(2 * d, d), 1)
    assert "certified rates" in str(verdict := hs.verify(series)) and verdict
    series.terms[1] *= fmpq(11, 10)
    assert not hs.verify(series)


def test_states_that_emit_nearly_alike_are_verified_only_at_tiny_values():
    close = Subject.of([hs.binary_symmetric("d", "0.499")]).quantity
    assert ByTerms.of(close, Point(("d",))).onset == 6


def test_the_command():
    outcome = run("series", "@bsc", "--set", "epsilon=1/10", "--var", "p", "--order", 2)
    assert outcome.exit_code and "highest order that can be had is 1" in outcome.stderr
