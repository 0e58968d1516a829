"""The cost model: every constant that chooses a method or sizes a run.

Costs are seconds of one core of an AMD EPYC, with NumPy 2 and python-flint 0.9. Each formula was
fitted by timing its engine on seeded models of 2 to 30 states and 2 to 30 symbols, and
`python benchmarks/forecasts.py` prints some beside the clock. They only steer: no bound rests on
them, and no result depends on a clock.
"""

import math
from typing import NamedTuple

QUICK_SECONDS = 1.5  # for a rate whose digits were not named
DIGIT_SECONDS = 6.0  # for a sample that is still short of two significant digits
PATIENT_SECONDS = 40.0  # for named digits by words or sampling, whose cost is a power of 1/error
PAIR_SECONDS = 0.04  # for one entry of a matrix of rates
TRIAL_SHARE = 0.03  # of a budget, for finding out what an engine can do
PAIRS_WORTH_WORKERS = 300
SAMPLING_FLOOR = 1e-7  # an error that sampling does not beat in a quick run
SAMPLED_DIGITS = 4  # that a quick sample can be expected to give

MOST_UNKNOWNS = 6000  # of a dense solve
MOST_BYTES = 3e9  # of the operator's tables
MOST_CONTEXT_BYTES = 3e8  # of the matrices of a tree of contexts

# Schedules for trees of words. A level is −log of the least that a word must matter to be extended.
FIRST_TREE_LEVEL = 4.0
LEVEL_STEP = 3.0  # a rise in the level that is always safe to try
STEP_STRETCH = 1.3  # times a safe step, up to which the final level is tried at once
TRUSTED_GROWTH = 20  # of the cost, over which the last two runs are extrapolated
LEAST_GROWTH = 1.5  # of the cost, for another run to be worth making
LEAST_COST_SLOPE, LEAST_ACCURACY_SLOPE = 0.01, 0.02  # in nats a level, for that extrapolation
TREE_MARGIN, TREE_EXTRA = 1.05, 0.5  # a factor and a term, on the rise that seems to be needed
PLANNED_SHARE = 0.85  # of its budget, that a run is planned to take
OVERRUN = 1.05  # times its budget, past which a run is cut short
RETREAT = 0.65  # the share of a step that is tried again, where the whole was too long
HURRY_LEVELS = 3.0  # by which a walk over suffixes lowers its level, once it is past its budget
GIVE_UP = 1.3  # times its budget, past which that walk stops
# Radii that rounding in doubles keeps each kind of bound from passing.
SUFFIX_FLOOR, JENSEN_FLOOR, CELLS_FLOOR = 6e-14, 1e-12, 1e-11

# Sweeps, which improve a trial function on a tree of contexts.
SWEEP_BATCH = 6  # sweeps between two looks at the bounds
USUAL_SWEEPS = 36  # for which room is left in the budget
SWEEP_PROGRESS = 0.8  # the factor by which a batch must shrink the gap, for another to follow
SETTLING_GAP = 1e-3  # a gap above which sweeps go on until they have crossed the tree twice

# Schedules for the transfer operator. A level is −log of the least coefficient that is kept.
MOST_OPERATOR_STATES = 6  # of a scorer
WIDE_BOX = 10  # a radius in log-odds, past which polynomials are costly
LOWEST_OPERATOR_LEVEL = 3.0
LEVEL_RETREAT = 0.93  # the factor by which a level falls until it is affordable
ACCURACY_PER_LEVEL = 1.1  # in nats
STICKY_LEVELS = 1.7  # times `accuracy_of_doubles`: the highest level at which doubles are tried
FAIR_PROGRESS = 3  # the factor by which a radius must fall, for rounding not to be suspected
CERTIFICATE_GRID = 1.4  # times as many nodes along each coordinate as a solve needs
CERTIFICATE_OVERRUN = 3  # times its budget, that a certificate may take once the solve is done

# Estimates whose errors come from comparing resolutions.
BEST_EFFORT_SECONDS = 3.0  # for the operator, where the digits asked for are out of its reach
COMPARED_LEVEL = 0.8  # times the accuracy wanted: the level at which comparisons start
COMPARED_RISE = 1.2  # the least factor between two levels that are compared
COMPARED_FALL = 0.7  # nats a level, by which the error is expected to fall
COARSE = 1e-8  # an error of the operator's past which contexts are tried too
TRUSTED_GAP = 0.1  # nats: contexts are too short to compare while the past can change a cost more
URGENT_SHARE = 0.7  # of the gaps, held by the contexts of a series that are extended in one round
COPIES_PER_WORD = 20  # contexts of a series that are copied in the time that one is scored
SERIES_BUDGETS = 1.5  # times the budget of a rate, for each method of an interior series
MOST_RELAXATION = 100  # steps in which P's chain must mix, for a variance on contexts
VARIANCE_LEVELS = [3.5 + 1.5 * k for k in range(52)]  # of the trees that are tried for one
SAMPLED_VARIANCE = 0.01  # a relative error past which a variance is sampled instead
SAMPLED_FISHER = 4e-4  # a relative error past which a Fisher information is sampled instead
LEAST_ENTRY_SHARE = 0.5  # of the budget of a series, for one entry of a Fisher matrix
FISHER_SECONDS = 5.0  # for that sample
FISHER_CHAINS = 1024  # stretches in one batch of it
FISHER_STRETCH = 16  # the length of a stretch, in burn-ins of the belief
FISHER_STRIDE = 3  # steps between two that are scored
ESTIMATED_GROWTH = 1e-6  # a radius of log ρ past which a Rényi rate is estimated too
MERGED_BUDGETS = 3  # times the budget of the certificate, for that estimate
ESTIMATE_IS_WORTH = 10  # the factor by which an estimate must be sharper, to replace a certificate
HIGHEST_ESTIMATED_ORDER = 4  # of a Rényi rate: past it, rare words that merging hides take over
GROWTH_SECONDS = 4.5  # for a growth rate whose digits are out of reach
HIGHEST_WHOLE_POWER = 200  # for which the symmetric power is used
QUICK_MOMENT_ROWS = 1000  # past which other methods are tried before the symmetric power
MOST_PERRON_ROWS = 600  # of a matrix of moves that is made dense, for a root to any precision
MOST_SQUARED_ROWS = 150  # of a matrix that is squared in Arb
MOST_PRECISE_STATES = 30  # of a model whose stationary law an estimate takes beyond doubles
SYNCHRONISING_STEPS = 40  # for each state of Q, in the search for a word that merges its paths
LARGE_EDGE_MODEL = 12  # states, from which a filter takes the words of each symbol together
FEW_BELIEFS = 64  # past which a model that is not unifilar is taken to have endless beliefs
MOST_JOINT_MOVES = 1e6  # of the chain of several models that read one word
FEW_WORDS = 200_000  # that are counted before populations take over, for D_N
QUICK_WORDS = 5000  # that Arb counts in about a second
POPULATION_WORDS = 30_000  # words times symbols, in all the populations
POPULATION_ERROR = 1e-5  # that populations do not beat
OPERATOR_ROUNDING = 3e-14  # an error that the operator in doubles need not try to beat


def highest_compared_level(first: float) -> float:
    """The level past which comparisons that have not agreed are taken never to."""
    return 4 * first + 40


def highest_tree_level(accuracy: float) -> float:
    """The level past which a tree that has not reached this accuracy is taken never to."""
    return 20 * accuracy + 700


def chebyshev_slope(radius: float) -> float:
    """How fast Chebyshev coefficients fall, in nats a degree, on log-odds within this radius.

    The functions are analytic in a strip whose height is near π.
    """
    return math.asinh(2.9 / radius)


def accuracy_of_doubles(dimension: int) -> float:
    """−log of the least radius that the operator usually reaches in doubles."""
    return 28.5 - 1.1 * dimension


def first_operator_level(accuracy: float, dimension: int) -> float:
    """The level that usually gives this accuracy."""
    level = accuracy + 1 if dimension < 2 else 0.85 * accuracy
    return max(float(math.ceil(level)), LOWEST_OPERATOR_LEVEL)


def next_operator_level(tried: float, reached: float, wanted: float) -> float:
    """The level to try after one whose accuracy fell short. It at most doubles."""
    rise = min(tried, 1.2 * (wanted - reached) + 1)
    return float(math.ceil(min(tried + rise, 3 * wanted + 40)))


def operator_terms(counts: tuple[int, ...]) -> float:
    """About how many polynomials there are in a space whose own grid has these counts."""
    dimension = len(counts)
    return math.prod(n + (dimension - 1) / 2 for n in counts) / math.factorial(dimension)


def operator_pass(
    points: int, terms: float, dimension: int, symbols: int, states: int, bits: int | None
) -> float:
    """The seconds to apply the operator at so many points. No `bits` means doubles."""
    entry = 1.5e-8 * max(dimension, 2)
    if bits is not None:
        entry = 4e-7 * max(dimension, 2) + 5e-7 * (bits / 1000) ** 1.6
    tables = points * terms * (symbols + 1) * entry * (1 + states / 20)
    return tables + points * symbols * (dimension + 1) * 6e-6


def operator_solve(points: int, terms: float, symbols: int, states: int, bits: int | None) -> float:
    """The seconds to solve the operator's equation from its tables, or ∞ if it is too large."""
    entries = points * terms * (symbols + 1)
    entry_bytes = 30 if bits is None else 150 + bits / 8
    if terms * states > MOST_UNKNOWNS or entries * entry_bytes > MOST_BYTES:
        return math.inf
    refining = 0 if bits is None else entries * states * bits / 40 * (3e-8 + bits * 2e-11)
    return refining + (entries * terms + (terms * states) ** 3) / 2e10


def word(rows: int, states: int, symbols: int, bits: int | None) -> float:
    """The seconds to bound the cost after one suffix, from so many rows of predictions."""
    if bits is None:
        return 1.5e-8 + rows * symbols * (8e-9 + states * 1e-10)
    return rows * symbols * (1.2e-6 + states * 6e-8) * (1 + bits / 400)


WORD_BATCH = 1e-4  # a batch of suffixes, however small
ARB_RATIO = 40  # of a thin tree's cost in Arb to its cost in doubles


def context(states: list[int], symbols: int) -> float:
    """The seconds to add a word to a tree of contexts, for models with these numbers of states."""
    return 5e-8 * symbols + sum(2.5e-7 + 1.2e-8 * s * (s + symbols) for s in states)


CONTEXT_LEVEL = 2e-4  # a level of that tree, however small


def context_bytes(states: list[int], symbols: int) -> int:
    """The bytes that one word of that tree takes."""
    return 8 * sum(s * (s + symbols) * 3 for s in states) + 60 * symbols


class SweepPrice(NamedTuple):
    """The seconds for one sweep over a tree of contexts, as a linear function of its leaves."""

    fixed: float
    per_leaf: float

    def of(self, leaves: int) -> float:
        return self.fixed + leaves * self.per_leaf


def jensen_sweep(source: int, scorer: int, symbols: int) -> SweepPrice:
    """The price for both bounds on a cross entropy, given the models' numbers of states."""
    pairs = source * scorer
    return SweepPrice(8e-5 * symbols, symbols * (8e-8 + pairs * (8e-9 + 3e-11 * pairs)))


def cells_sweep(states: int, symbols: int) -> SweepPrice:
    """The price for both bounds on a growth rate, which are held as logarithms."""
    return SweepPrice(2e-4, (symbols + 1) * states**2 * 3.5e-8)


def automaton_sweep(states: int, symbols: int) -> SweepPrice:
    """The price for one step of the chain on pairs (context, state of P)."""
    return SweepPrice(0, symbols * states**2 * 1e-9)


def series_word(entries: int, states: int, order: int) -> SweepPrice:
    """The price for a round of new contexts of a series, each of which holds so many numbers."""
    return SweepPrice(3e-4 + 2e-5 * (order + 1) ** 2, entries * (2e-8 + 1e-9 * (order + states)))


def series_operator(order: int, precise: bool) -> float:
    """How many times dearer the operator is on series of this order than on numbers."""
    return math.pow(1 + order, 1.5) / (1 if precise else 3)


def series_accuracy_of_doubles(order: int, radius: float) -> float:
    """−log of the rounding error of a coefficient in doubles, on a box of this least radius."""
    return 30 - order * math.log(10 / min(radius, 1))


def variance_sweeps(relaxation: float) -> int:
    """The most sweeps for the Poisson equation of a chain that mixes in so many steps."""
    return 40 * math.ceil(relaxation) + 60


def merged_sweep(states: list[int], symbols: int) -> SweepPrice:
    """The price for one step of all the merged words, for models with these numbers of states."""
    each = (2e-8 + 1.2e-8 * symbols + 4e-9 * s + 2e-10 * s * (s + symbols) for s in states)
    return SweepPrice(4e-5 * len(states), sum(each))


def most_merged_words(states: list[int], symbols: int) -> float:
    """How many merged words fit in memory."""
    return MOST_CONTEXT_BYTES / (8 * sum(3 * (s + symbols) for s in states))


def gradient_step(filtering: float, parameters: int, chains: int) -> float:
    """The seconds for a step of so many chains with gradients, given the price without."""
    return (1 + parameters) * (SAMPLING_STEP + chains * filtering) / 4


def counted_word(states: int, digits: int | None) -> int:
    """What a word counts for against `limits.FLOAT_WORDS`. No `digits` means doubles."""
    return 3 * max(1, states // 4) if digits is None else 100 + digits


def negligible_gap(share_of_budget: float) -> float:
    """The gap that a burn-in may leave, beside the spread of one stretch, given its price.

    Cheap stretches will be very many, so the error of their mean will be far smaller.
    """
    return 1e-5 if share_of_budget < 0.01 else 2e-3


def scored_steps(burn_in: int) -> int:
    """The most steps to score in one stretch, past which more stretches are the better buy."""
    return 8 * burn_in + 64


def most_chains(length: int, symbols: int) -> int:
    """The stretches of a batch whose symbols fit in memory, and its predictions in the cache."""
    return max(FEWEST_CHAINS, int(min(MOST_CHAINS, 4e7 / length, 4e5 / symbols)))


def filter_step(states: int, by_edges: bool, logarithmic: bool) -> float:
    """The seconds to pass one symbol of one chain through one model's filter."""
    if logarithmic:
        square = 6e-9
    elif by_edges:
        square = 1e-9
    else:
        square = 3e-11
    return 6e-9 + states * 2.5e-9 + states**2 * square


def prediction(states: int, symbols: int, logarithmic: bool) -> float:
    """The seconds for one model's law of the next symbol, and its logarithm, in one chain."""
    return symbols * (8e-9 + states * (6e-9 if logarithmic else 5e-11))


BURN_IN_CHAINS = 64  # stretches that measure how long the start is remembered
SHORTEST_BURN_IN = 8  # steps
FEWEST_CHAINS, MOST_CHAINS = 256, 2048  # stretches in a batch
TWO_DIGITS = 0.004  # a relative error that gives two significant digits
STAGE_SHARE = 2 / 3  # of DIGIT_SECONDS, that a burn-in or a sample may take
SAMPLE_MARGIN = 1.25  # times the work that the last sample's error says is needed
LEAST_SAMPLE_GROWTH = 1.8  # of the work, for another sample to be worth drawing
VARIANCE_GAP = 1e-5  # that the burn-in of a sampled variance may leave
RELAXATIONS = 6  # of P's chain, in half of the first quarter of a stretch for a variance
PATH_STEP = 3.5e-8  # drawing one move of one chain
SAMPLING_STEP = 3e-5  # one step of all chains, however few


# Finitely many beliefs.
BELIEFS_PER_STATE = 20  # of P and Q, past which the beliefs are taken to be endless
BELIEF_SEARCH_STEPS = 200_000  # products in one search for them
FORGETTING_WORD_PER_STATE = 6  # symbols of the random word that is to reach the recurrent ones
MOST_CHAIN_MOVES = 1e7  # of the chain on pairs (belief, state of P)
MOST_EXACT_STATES, SHORT_EXACT_BITS = 400, 1e5  # of a chain whose exact rate is given unasked
MOST_DENSE_STATES = 2000  # of a chain whose matrix is inverted in doubles
CHAIN_SWEEP_ENTRIES = 3e8  # moves in all the sweeps that stand in for one product by that inverse
MOST_SUPPORTS, MOST_UNIFILAR_SUPPORTS = 400, 20_000  # nodes (x, S), for the splitting into blocks
MOST_SPLITTING_STEPS = 10**6  # pairs of Q's states on the edges between those nodes
MOST_BLOCK_IMAGES = 40_000  # of one block, under P's words
MOST_PAIR_STATES, MOST_PAIR_SYMBOLS = 30, 100  # of a hidden P that a chain scores by a formula

# The choice between a certificate and a sample.
CROSS_ENTROPY_SHARE = 12  # times the budget of an entropy, whose bounds by words are far cheaper
PROOF_IS_WORTH = 3  # times a standard error
SHARE_BESIDE_SAMPLING = 0.2  # of a quick budget, for a proof of digits that a sample soon gives
WITHIN_REACH = 2.0  # nats by which a forecast may fall short of the goal, and still get its budget
SLACK_BESIDE_LOOSEST = 8  # no term is made more than so many times surer than the loosest
SLACK_OF_ENTROPY = 4  # an entropy so many times looser than the cross entropies gets more time
FIRST_GAIN, LATER_GAIN = 0.3, 2.0  # nats that the first search to run must promise, and each later
MOST_CERTIFIED_ENTRIES = 200_000  # of G, past which no certificate is within reach
SHARP_CERTIFICATE = 1e-6  # a radius beside which no sample is drawn
LEAST_ARB_SPENT = 0.1  # of a budget, after which a walk in Arb forecasts for itself
CUT_RUN_SHARE = 0.2  # of the time spent on a walk, that its last run is taken to have cost
ARB_NATS_PER_NAT = 2  # of accuracy that a walk in Arb gains at least, for each nat of cost
SOON = 0.25  # of a quick budget: a search that should end in this runs to its end at once


CUT_NODE = 6e-4  # finding one node of a cut skeleton, and running the recursion on it


# Gaussian and Poisson emissions.
MOST_NODES, MOST_PANELS = 1500, 400  # of a quadrature rule, and that are tried in building it
MOST_MIXED = 32  # components of one model, past which no rule is sought
FINEST_RULE = 1e-13  # an error that a rule in doubles need not try to beat
SAMPLED_RULE = 1e-7  # the error of a rule whose stand-ins are to be sampled
SECOND_RULE = 100  # times finer than the first, where two rules are compared
PAIR_PLACES, PAIR_ERROR = 6, 0.008  # for an entry of a matrix; its relative error, if sampled
MOST_DRIFT_STATES, DRIFT_STRIDE = 32, 12  # of a model, and steps between two drifts
FEWEST_PARTICLE_STEPS = 60
SAMPLED_GROWTH = 1e-4  # an error of the operator's in log ρ, past which particles are tried
PLAIN_PASS = 0.1  # the price of a pass of the operator in plain doubles, beside one in balls
PILOT_DRAWS = 64  # from each component, which fit the controls of a simulation
MOST_DRAWN = 4e6  # features and densities of the observations at one step
DRAWN_AT_ONCE = 4096  # observations, so that their densities stay in the cache


def usual_places(states: int) -> int:
    """The decimals that the operator reaches quickly, for a scorer with so many states."""
    return {1: 13, 2: 12, 3: 8}.get(states, 6)


def drift(factors: int, symbols: int) -> float:
    """The seconds for the drifts of one belief."""
    return factors**2 * 8e-9 + symbols * factors * (4e-9 + factors * 1e-10)


def drawn_observation(features: int, components: int) -> float:
    """The seconds to draw one observation, and to find all the densities at it."""
    return 4e-8 + features * 4e-9 + components * (3e-9 + features * 3e-11)


def density_step(components: int, edges: int, logarithmic: bool) -> float:
    """The seconds to pass one observation of one chain through a filter with so many edges."""
    return 1e-8 + components * 5e-9 + edges * (1e-8 if logarithmic else 1e-10)


# Holding a series against certified rates.
JUDGE_SECONDS = 0.1  # for each rate, before a decimal series is printed
JUDGED_DECADES = 4  # by which the first term past the series falls from one point to the next
FEWEST_JUDGED_POINTS, JUDGED_POINTS = 3, 6
JUDGED_ERRORS = 3  # times its own errors, by which a series may miss
LEVEL_QUOTIENT = 0.8  # of its value at the point before, above which a quotient has not fallen
