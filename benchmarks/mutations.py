"""Break each step of each proof in turn, and show that a test fails without it.

    python benchmarks/mutations.py [WORD ...]
    python benchmarks/mutations.py --check

Words choose the source files whose paths hold one. The package is broken in a temporary copy. A
breakage is caught only if an assertion fails: a crash shows nothing about the step, and nor does a
test that runs out of time. The exit status is 1 unless every breakage is caught. `--check` runs no
test, and fails if a pattern no longer matches its source in exactly one place.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

SECONDS = 60  # for the tests of one breakage
CAUGHT = 17  # an exit status that pytest does not use
ROOT = Path(__file__).parent.parent

# For each source file and its test file: what the source says, and what it is made to say.
BREAKAGES = {
    ("numeric/proofs/ceiling", "numeric/proofs/test_ceiling"): [
        ("] < _LEAST).any():", "] < 0).any():"),
        ("np.clip(np.nan_to_num(guess), _LEAST, 1)", "guess"),
        ("weights / np.bincount(prefixes, weights)[prefixes]", "weights"),
        ("h[windows.targets] - h[windows.origins]", "h[windows.targets]"),
        ("rounding.relative(self.outputs.roundings) * surprises", "0 * surprises"),
        ("error += rounding.LOG_ERROR * (1 + surprises)", "pass"),
        ("error += rounding.relative(self._symbols)", "pass"),
        ("error += rounding.relative(4) * (surprises + self.noise + abs(change))", "pass"),
        (
            "balls.largest(balls.Balls(surprises - self.noise + change, 1.01 * error))",
            "arb((surprises - self.noise + change + error).mean())",
        ),
        ("[channel.uses(windows.words)]", "[windows.words[:, 0]]"),
    ],
    ("numeric/capacity", "numeric/proofs/test_ceiling"): [
        ("rate.lower() if", "rate.upper() if"),
        ("entropy.ball - rounding.stationary_law(source) @ noise", "entropy.ball"),
        ("driven.memory and driven.memory + 1", "0"),
    ],
    ("windows/outputs", "windows/test_windows"): [
        ("block.min(axis=0) <= order", "block.max(axis=0) <= order"),
        ("return np.asarray(now.sum(axis=1))", "return np.asarray(now[:, 0])"),
    ],
    ("windows/constraints", "windows/test_windows"): [
        ("for column in inputs.T[:-1]:", "for column in inputs.T[:-2]:"),
        ("    return len(seen)\n", "    return len(seen) - 1\n"),
    ],
    ("windows/memory", "windows/test_windows"): [
        ("effect(word) > order:", "effect(word) >= order:"),
        ("orders.cost(word) > order or", "orders.cost(word) >= order or"),
    ],
    ("numeric/proofs/excess", "numeric/proofs/test_excess"): [
        ("first.union(first + rest(source, operations))", "first"),
        ("return -_mean_log(joint, joint / ", "return 0 * _mean_log(joint, joint / "),
        ("first if (scorer > 0).sum(axis=2).max() == 1 else UNKNOWN", "first"),
        ("total + arb(0, (15 * n**3 * share * abs(rarest.log())).upper())", "total"),
        ("(np.minimum(*ends) > 1)", "(np.minimum(*ends) > 2)"),
        ("first + arb(0, _mean_spread(chances, scorer, operations).abs_upper())", "first"),
        ("if ((least == 0) & (most > 0)).any():", "if False:"),
        ("arb(0, 1.01 * error)", "0"),
        ("if not all(abs(point) <= 1 for point in points.flat):", "if False:"),
        ("2 * steps * rate.rad() + ", ""),
        (" + unsettled + ", " + "),
        (" + contraction.tail(blocks)", ""),
        ("start - rate - mean + ", "start - rate - mean.mid() + "),
        (".tanh() ** (blocks - 1)", ".tanh() ** blocks"),
    ],
    ("numeric/likeliest", "numeric/test_beyond_the_mean_numbers"): [
        ("(1 + rounding.relative(len(vectors[0]) + 6))", "1"),
        ("_stretch(images, vectors).max()", "_stretch(images, vectors).min()"),
        (".max(axis=1).min() for image", ".min(axis=1).min() for image"),
        ("if gain * best[origin] > best[target]:", "if False:"),
    ],
    ("algebra/balls", "algebra/test_balls"): [
        ("(rad + _UNIT * abs(mid))", "rad"),
        (" * inflation", ""),
        (" + steps * _TINY", ""),
        ("each(arb.rad, balls).astype(float) + ", ""),
        ("+ other.mid, self.rad + other.rad", "+ other.mid, self.rad"),
        ("- other.mid, self.rad + other.rad", "- other.mid, self.rad"),
        ("abs(self.mid) * other.rad + ", ""),
        ("self.rad * (abs(other.mid) + other.rad)", "self.rad * abs(other.mid)"),
        ("abs(other.mid) - other.rad, 0", "abs(other.mid), 0"),
        ("np.maximum(abs(other.mid) - other.rad, 0)", "abs(other.mid) - other.rad"),
        ("(abs(mid) + _TINY) * other.rad + ", ""),
        ("other.rad + _TINY) / least", "other.rad) / least"),
        ("2 * (n + 1) * _UNIT * size + ", ""),
        ("size + _TINY", "size"),
        ("(other.rad + rounding)", "(rounding)"),
        ("(size + other.rad)", "size"),
        ("(self.mid, radii)", "(self.mid, 0 * radii)"),
        ("abs(balls.mid) + balls.rad", "abs(balls.mid)"),
        (" * (1 + 4 * _UNIT)", ""),
        ("ball.abs_upper()", "abs(ball.mid())"),
    ],
    ("numeric/proofs/box", "numeric/proofs/test_box"): [
        ("< radius).all()", "< radius).any()"),
        ("return bool((abs(self._ranges", "return True or bool((abs(self._ranges"),
        ("(self.matrices < 0).any()", "False"),
        ("[(-1, 1)] * len", "[(1,)] * len"),
        ("self._ranges(reach)", "self._ranges(radius)"),
        ("(reach + height) / radius", "(reach + 2 * height) / radius"),
        (" + arb(0, _swell(height).upper())", ""),
        ("-(height / 2).cos().log()", "-(height / 2).cos().log() / 2"),
        ("return swell, height", "return swell, height / 2"),
        ("(tangent / 4).min", "(tangent / 5).min"),
        ("tangent * tangent / 5", "tangent * tangent / 6"),
        ("(spread / 4).tanh()", "(spread / 5).tanh()"),
        ("across += reduce", "across = reduce"),
        ("across += reduce", "across += 0 * reduce"),
        ("images[j].max(", "arb(1).max("),
        ("max(ratios) / min(ratios)", "max(ratios) / ratios[0]"),
        ("return arb.pos_inf()", "return arb(0)"),
        (" + y**2", ""),
    ],
    ("numeric/proofs/chebyshev", "numeric/proofs/test_chebyshev"): [
        ("arb(n).log() + 1", "arb(n).log() + 0.9"),
        ("2 / arb.pi() * arb(n)", "1 / arb.pi() * arb(n)"),
        ("self._indices[i, rows] + 1", "self._indices[i, rows]"),
        (" - table[:, m - j]", ""),
    ],
    ("numeric/proofs/operator", "numeric/proofs/test_chebyshev"): [
        ("int(self.level / slope) + 1", "int(self.level / slope)"),
    ],
    ("numeric/proofs/operator", "numeric/proofs/test_certificate"): [
        ("range(0, grid.size, step)", "range(0, grid.size - 1, step)"),
    ],
    ("numeric/proofs/certificate", "numeric/proofs/test_certificate"): [
        (" + tail).upper()", ").upper()"),
        (" * math.prod(grid.lebesgue(), start=arb(1))", ""),
        ("sampled = sampled.max(", "sampled = arb(0).max("),
        ("not all(map(_is_invariant, operator.space.boxes))", "False"),
        ("map(max, least.counts, wanted)", "max(n, 1) for n in wanted"),
        ("norm * 4 * majorant", "norm * majorant"),
        (" / (1 - 1 / rho)", ""),
        ("norm *= lebesgue", "pass"),
        ("(mass * bound)", "bound"),
        ("option.weight(operator.powers) * ", ""),
        ("bound += option.score", "pass"),
        (" + strip.height", ""),
        ("image**k for", "image**0 for"),
        ("balls.precise(abs(h))", "balls.precise(h)"),
        ("_supremum(operator, h, True,", "_supremum(operator, h, False,"),
        ("(supremum / least)", "supremum"),
        ("if not least > 0:", "if (least := abs(least)) == 0:"),
        ("abs(coefficients[1:]).sum", "coefficients[1:].sum"),
        ("sampled - curvature *", "sampled - 0 *"),
        ("sum(map(abs, others), arb(0))", "sum(others, arb(0))"),
        ("for side in (-0.5, 0.5)", "for side in (0.5,)"),
        ("least = min(least, bound)", "least = bound"),
        ("min(_least_on_interval(", "max(_least_on_interval("),
    ],
    ("numeric/proofs/rounding", "numeric/proofs/test_rounding"): [
        ("LOG_ERROR = 8 *", "LOG_ERROR = 2 *"),
        ("result *= 2 / 3", "result *= 0"),
        ("1.01 * operations", "operations"),
        ("abs(logs - exponents).max(initial=0) + ", ""),
        (" + LOG_ERROR * (1 + abs(logs).max(initial=0))", ""),
        ("rounds += 1", "rounds = 1"),
        (", values[2 * half :]]", "]"),
    ],
    ("numeric/proofs/rounding", "numeric/proofs/test_word_bounds"): [
        ("weight.rel_accuracy_bits() >= wanted", "True"),
    ],
    ("numeric/proofs/words", "numeric/proofs/test_word_bounds"): [
        ("-(self.law @ information[:-1])", "-information[-1]"),
        ("cost(greatest), cost(least)", "cost(least), cost(least)"),
        ("cost(greatest), cost(least)", "cost(greatest), cost(greatest)"),
        (" / arithmetic.floored(totals)  #", "  #"),
        ("if bounded and ball", "if ball"),
        ("extended & found.extensible", "extended"),
        ("(rounded[exact != 0] > _SAFE).all()", "True"),
        ("rounding.stationary_law(p)", "p.long_run_in(balls.precise)"),
        ("pending.append(batch.taken(slice(room, None)))", "pass"),
        ("return UNKNOWN, work\n", "break\n"),
        ("units = _roundings(by_state)", "units = 0"),
        ("units += 2 * _roundings(self.steps[1])", "units += 0"),
        ("units += evaluation", "units += 0"),
        ("depths + 1.0", "0 * depths + 1.0"),
    ],
    ("numeric/proofs/contexts", "numeric/proofs/test_contexts"): [
        ("levels[-2].first_child[level.prefixes] > 0", "level.prefixes >= 0"),
        (" & ~tiny.any(axis=(1, 2))", ""),
        ("self.first_child[before] + earlier", "1 + earlier"),
        ("(self.depth + 3) * ", ""),
        (".repeat(self.symbols) + shift", ".repeat(self.symbols)"),
        ("astype(bool)] > SAFE", "astype(bool)] > 0"),
    ],
    ("numeric/proofs/jensen", "numeric/proofs/test_jensen"): [
        (" - greatest.log()", ""),
        ("h[self.allowed]).max()", "h[self.allowed]).min()"),
        ("np.clip(np.nan_to_num(h), SAFE, 1 / SAFE)", "h"),
        ("np.clip(np.nan_to_num(scores), SAFE, 1 / SAFE)", "scores"),
        ("(self.tree.error(0) + LOG_ERROR)", "LOG_ERROR"),
        ("(self.tree.error(0) + LOG_ERROR)", "self.tree.error(0)"),
        (" * (1 + arb(error))", ""),
        ("- h)[self.allowed].max()", "- h)[self.allowed].min()"),
        ("if not self.finite", "if False"),
        (" * (totals[follows] * allows[:, None])[:, None, :]", ""),
        ("4 * tree.error(1) + ", ""),
        (" + LOG_ERROR + ", " + "),
        (" + rounding.relative(operations)", ""),
        ("float(abs(h).max()) + ", ""),
        ("float(abs(self._surprises).max()) + ", ""),
    ],
    ("numeric/proofs/cells", "numeric/proofs/test_cells"): [
        ("(least if power > 0 else greatest)", "least"),
        ("(least if power > 0 else greatest)", "greatest"),
        ("(greatest if power > 0 else least)", "least"),
        ("(greatest if power > 0 else least)", "greatest"),
        ("light[least == -np.inf] = -np.inf", "pass"),
        ("float(ratios.min())", "float(ratios.max())"),
        ("ratios.max(initial=-np.inf)", "ratios.min()"),
        ("neginf=floor", "neginf=-np.inf"),
        ("LOG_ERROR * (2 + _largest(self._moves))", "0.0"),
        ("3 * tree.error(model) + ", ""),
        (" + logarithms)", ")"),
        (" + exp_error", ""),
        (" + arithmetic", ""),
        (" + 20 * LOG_ERROR", ""),
    ],
    ("numeric/moments/convex", "numeric/moments/test_convex"): [
        ("if a <= at <= b", "if True"),
        ("if not a < at < b", "if True"),
        ("chord.upper()", "chord.mid()"),
        ("chord.lower()", "chord.mid()"),
        ("[fmpq(0), *points, fmpq(1)]", "points"),
        (" if b <= left or a >= right", ""),
        ("max(map(min, ends))", "max(map(max, ends))"),
        ("at).lower() for", "at).mid() for"),
        ("min(value.upper() for", "min(value.mid() for"),
    ],
    ("numeric/moments/perron", "numeric/moments/test_perron"): [
        ("reduce(arb.union, map(arb, self", "reduce(arb.max, map(arb, self"),
        ("(vector > 0).all()", "True"),
        ("self.pattern.T", "self.pattern"),
        ("reduce(arb.max, roots, arb(0))", "next(roots, arb(0))"),
    ],
    ("numeric/moments/symmetric_power", "numeric/moments/test_growth"): [
        ("np.isin(range(model.states), model.start_support)", "np.ones(model.states)"),
        ("np.outer(a, _powers(b.a", "np.outer(p.initial_in(balls.precise), _powers(b.a"),
    ],
    ("numeric/moments/growth", "numeric/test_joint_chain"): [
        ("(t >= 0 and m.is_unifilar)", "m.is_unifilar"),
        ("(t >= 0 and m.is_unifilar)", "t >= 0"),
        ("joint.classes(closed=False)", "joint.classes(closed=False)[:1]"),
    ],
    ("numeric/moments/perron", "numeric/test_joint_chain"): [
        ("reduce(arb.union, map(arb, image / precise))", "arb(image[0] / precise[0])"),
    ],
    ("numeric/joint_chain", "numeric/test_joint_chain"): [
        ("np.where(support, share, ZERO)", "np.full(model.states, ONE / model.states)"),
        ("number[self.origins] == number[self.targets]", "True"),
        ("not closed or self.whole[members].all()", "True"),
    ],
    ("numeric/moments/growth", "numeric/moments/test_growth"): [
        (".on_states(states))", ")"),
        ("all(q.can_emit[q.start_support, y].any() for q in scorers)", "True"),
        ("power < 0 and not structure.forgets(q)", "False"),
        ("reduce(arb.max, values, arb(0))", "reduce(arb.min, values)"),
    ],
    ("numeric/proofs/box", "numeric/test_proposals"): [
        ("@ (identity + margin) / scale)", "@ (identity + margin))"),
        ("(identity * scale - margin)", "(identity * scale)"),
        ("read_only(place.basis.steps(scorer, symbols))", "place.basis.steps(scorer, symbols)"),
    ],
    ("numeric/enclosures", "numeric/test_proposals"): [
        ("below.bound(low).union(above.bound(high))", "below.bound(low)"),
        ("cells.lower(low).union(cells.upper(high))", "cells.upper(high)"),
        ("FromBelow(tree, law,", "FromBelow(tree, trees.usual_belief(p),"),
        ("if structure.forgets(q) else None", "if True else None"),
        ("if not contexts.fits_doubles(models):\n        return nothing()\n    if", "if"),
        ("if not contexts.fits_doubles(models):\n        return nothing()\n    price", "price"),
        (
            "law := floats(rounding.stationary_law(p))) > contexts.SAFE",
            "law := floats(p.long_run)) >= 0",
        ),
    ],
    ("numeric/structure", "numeric/test_structure"): [
        ("q.moves.all(), q.can_emit.all()", "q.moves.all(), True"),
        (" and (positive.all(axis=2) == positive.any(axis=2)).all()", ""),
        ("(positive == q.moves).all()", "True"),
        (" and is_primitive(q.moves)", ""),
        ("2 * len(moves).bit_length()", "len(moves).bit_length()"),
        ("irreducible and only_piece(found) is not None", "irreducible"),
        ("irreducible and only_piece(found) is not None", "only_piece(found) is not None"),
        ("states = p.closed_classes[which]", "states = p.closed_classes[0]"),
        ("np.vstack([q.M, q.initial])", "np.vstack([q.M, q.M[-1]])"),
        (
            "sparse.absorption(feeds, start, closed)",
            "[ONE / len(closed)] * len(closed)",
        ),
        (
            "chains.components(tracks, self._successors)",
            "chains.components(tracks, self._successors)[:1]",
        ),
        ("chains.components(tracks, self._successors)", "[tracks]"),
        ("if not self._survives(fibres):", "if False:"),
        ("[np.ix_(rows, columns)] / copies", "[np.ix_(rows, columns)]"),
    ],
    ("numeric/finite_chains", "numeric/test_finite_beliefs"): [
        ("chances * h[self.targets]) - h)", "chances * h[self.targets]) - h * 0.999)"),
        ("(ball := reduce(arb.union, drift))", "(ball := drift[0])"),
        ("cost * 0, reduce(arb.union, cost)", "cost * 0, cost[0]"),
        ("weight - law[origin] * chance", "weight - chance / self.states"),
    ],
    ("numeric/joint_chain", "numeric/test_finite_beliefs"): [
        ("!= 1 and p != q:", "!= 1 and False:"),
        ("{x} if p == q else set(range(q.states))", "{0}"),
    ],
    ("numeric/symbol_pairs", "numeric/test_structure"): [
        ("any((row != belief).any() for row in rows)", "False"),
        ("(-pairs).flat", "(-pairs[::-1]).flat"),
        ("ahead[:, self.targets]", "ahead[:, self.origins]"),
        ("(ahead)[self.origins, self.targets]", "(ahead)[self.targets, self.origins]"),
    ],
    ("numeric/rival_paths", "numeric/test_unifilar"): [
        ("np.minimum(above, sums / a)", "0 * sums"),
        ("np.minimum(below, sums * gain)", "0 * sums"),
        ("ratios**a * apart", "apart"),
        ("(start / np.maximum(start[own, None], _LEAST)) ** a", "start**a"),
        ("elif not q.can_emit.all():", "elif False:"),
        ("and {*p.start_support} <= {*q.start_support}", ""),
    ],
    ("numeric/joint_chain", "numeric/test_unifilar"): [
        (" or len(q.start_support) < q.states", ""),
        ("len(p.closed_classes[0]) < p.states or ", ""),
        ("if len(left) == 1 else None", "if left else None"),
    ],
    ("series/hypotheses", "series/test_hypotheses"): [
        ("np.flatnonzero(p.long_run).tolist()):", "np.flatnonzero(p.long_run).tolist())[:1]:"),
        ("np.flatnonzero(p.long_run).tolist()):", "range(p.states)):"),
        ("enumerate(source.free_moves)", "enumerate(source.moves)"),
        ("rng.choice(source.free_moves[x])", "rng.choice(source.moves[x])"),
        ("if _has_rank_one(powers):", "if True:"),
        ("+ powers[i]).all())", "+ powers[i]).any())"),
        ("powers.argmin()", "powers.argmax()"),
        (" and costs[x] <= source.order", ""),
        ("= int(costs[x])", "= 0"),
        ("return all(taylor.at_zero(", "return any(taylor.at_zero("),
        ("range(m.states))) > 1", "range(m.states))) > 2"),
        ("for m in at_zero.processes", "for m in at_zero.sources"),
        ("return any(supports.impossible_word(p, q) for _, p, q in at_zero)", "return False"),
    ],
    ("analyticity/proofs/problem", "analyticity/test_proofs"): [
        ("functions = self.weights, self.law, self.scores", "functions = (self.law,)"),
        ("functions = self.weights, self.law, self.scores", "functions = self.law, self.scores"),
        ("functions = self.weights, self.law, self.scores", "functions = self.weights, self.law"),
        (
            "functions = self.weights, self.law, self.scores",
            "functions = self.weights, self.scores",
        ),
        ("top_slope - value * bottom_slope", "top_slope"),
        ("if not all(p.long_run[p.start_support]):", "if False:"),
        ("if (at_zero.astype(bool) != law.astype(bool)).any():", "if False:"),
        ("if logarithm:", "if False:"),
        ("states = states @ self._steps[symbol]", "states = states[::-1] @ self._steps[symbol].T"),
    ],
    ("analyticity/proofs/circle", "analyticity/test_proofs"): [
        ("abs(pole) > radius", "abs(pole) > 0"),
        ("abs(start) <= radii[0]", "abs(start) >= 0"),
        ("> images.spread)", ">= 0)"),
        ("abs(z) if z.real > 0 else abs(z.imag)", "abs(z)"),
        ("images.radii <= radii[graph.targets]", "images.radii <= 2 * radii[graph.targets]"),
        ("after_one_more(h) <= h", "after_one_more(h) <= 2 * h"),
        ("abs(guess.influence)", "guess.influence"),
        ("arb.pi() * radius / (2 * count)", "arb.pi() * radius / (4 * count)"),
        ("abs(slope - middle) * scale", "abs(middle - middle) * scale"),
        (" + each(arb.log, abs(prediction) / images.floor)", ""),
        ("range(graph.depth + 1)", "range(graph.depth)"),
        ("2 * radii[..., None]", "radii[..., None]"),
        ("return max(rational(", "return min(rational("),
        ("copies = abs(problem.term.sign)", "copies = 1"),
    ],
    ("analyticity/proofs/steps", "analyticity/test_proofs"): [
        ("abs(self.change) + self.bend", "abs(self.change)"),
        ("abs(self.change) + self.bend", "self.bend"),
        ("abs(self.value) + self.wobble", "abs(self.value)"),
        ("@ scores.bend[y] @ abs(after)", "@ scores.bend[y]"),
        ("self.wobble + reach[..., 0]", "self.wobble"),
        ("self.wobble + reach[..., 0]", "reach[..., 0]"),
        ("abs(self.prediction) - spread", "abs(self.prediction)"),
        ("[:, :, 0, 1:] + reach[..., 1:]", "[:, :, 0, 1:]"),
        (" + self.radii[..., None] * self.log_slopes[:, :, None]", ""),
        (
            "self._now + h[self._graph.targets] @ self._slopes",
            "self._now + 0 * h[self._graph.targets]",
        ),
    ],
    ("model/perturbation", "model/test_perturbation"): [
        ("total += _greatest_log_ratio(given,", "total = _greatest_log_ratio(given,"),
        ("total += _greatest_log_ratio(true.given_start, near.given_start)", "pass"),
        ("if b else arb(math.inf)", "if b else arb(0)"),
        ("abs(ratio).upper()", "ratio.upper()"),
        ("(min(filter(None,", "(max(filter(None,"),
        ("for entry in least), eta)", "for entry in least), arb(0))"),
        ("return approach + length", "return length"),
        ("if (support == np.outer(", "if True or (support == np.outer("),
        ("2 * scoring * length", "scoring * length"),
        ("2 * scoring * length", "2 * length"),
        (" * (length * emitting).exp()", ""),
        ("longest = max(", "longest = min("),
        ("(4 * nodes + 1)", "1"),
        ("p.states * 2**q.states", "p.states"),
        ("found.length), found.size", "1), found.size"),
        ("found.size, shares", "p.states, shares"),
        ("(n + 4 * states + 1)", "(4 * states + 1)"),
        ("(n + 4 * states + 1)", "(n + 1)"),
        ("return of_scorer + factor", "return factor"),
        ("of_scorer) + arb(q.states).log())", "of_scorer))"),
        ("return drift(true.scorer, near.scorer)", "return eta"),
        ("parts.head_start + arb(near.scorer.states).log()", "parts.head_start"),
        ("parts.head_start + arb(", "arb("),
        ("return width / n + ", "return "),
        (" + block_change(true, near, n, parts.states)", ""),
        ("n, parts.states)", "n, 1)"),
        (" + parts.shares", ""),
    ],
    ("model/strands", "model/test_perturbation"): [
        ("_approach(closed, moves) + word", "word"),
        ("_approach(closed, moves) + word", "_approach(closed, moves)"),
        ("max(length, _approach", "max(0, _approach"),
        ("max(size, len(closed))", "len(closed)"),
        ("if len(rows) == 1:", "if True:"),
        ("for i in q.reachable]", "for i in q.reachable[:1]]"),
    ],
    ("answers/real_entries", "model/test_perturbation"): [
        ("(alpha + abs(1 - alpha)) / abs(1 - alpha)", "ONE"),
        ("multiple(ONE)", "multiple(fmpq(0))"),
        ("1 + abs(power)", "ONE"),
        ("abs(ball) * error.expm1() if relative else error", "error"),
        ("ball += arb(0, ", "arb(0, "),
        ("Certainty.ESTIMATE if self.error is None else ", ""),
    ],
    ("analyticity/proofs/remainder", "analyticity/test_proofs"): [
        (" / (1 - ratio)", ""),
        ("ratio ** (order + 1)", "ratio ** (order + 2)"),
        ("abs(x) / self.radius", "x / self.radius"),
        ("disc.drift_past(order, x) + ", ""),
        (" + disc.head_past(order + _FURTHER, x)", ""),
        ("problem.term.sign * ", ""),
        (".union(arb(x * (k + 1) / _CELLS))", ""),
        ("largest + tail / x ** (order + 1)", "largest + tail"),
    ],
    ("analyticity/proofs/remainder", "analyticity/test_continuity"): [
        ("disc.require_rate(x, x)", "pass"),
        ("disc.require_rate(fmpq(0), x)", "pass"),
        ("disc.require_rate(fmpq(0), x)", "disc.require_rate(x, x)"),
    ],
    ("analyticity/proofs/continuity", "analyticity/test_continuity"): [
        ("> len(p.closed_classes):", "> p.states:"),
        ("any(true) and true == assumed", "true == assumed"),
        ("any(true) and true == assumed", "any(true)"),
        (" if x in recurrent else starts[1]", ""),
        ("*m.G.flat, *m.initial,", "*m.G.flat,"),
        ("if is_pole or (", "if ("),
        ("power % 2 and", "False and"),
        ("x < low or x > high", "x <= low or x > high"),
        ("x < low or x > high", "x < low or x >= high"),
        ("== 1 else reals", "== 1 else []"),
    ],
}


def pytest_runtest_makereport(call):
    """As a plugin of the broken copy's pytest: stop at the first assertion that fails."""
    failures = AssertionError, pytest.fail.Exception
    if call.excinfo and call.excinfo.errisinstance(failures):
        raised_in = call.excinfo.traceback[-1].frame.f_globals["__name__"]
        if not raised_in.startswith("hmmsym."):  # an assertion of the package's own is a crash
            pytest.exit("an assertion failed", CAUGHT)


def outcome(copy, tests):
    """What the tests make of the copy. No bytecode is left to go stale."""
    command = [sys.executable, "-B", "-m", "pytest", "-p", "mutations", "-n0", "--tb=no"]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(copy), str(ROOT / "benchmarks")])
    }
    try:
        run = subprocess.run(
            [*command, f"tests/{tests}.py"],
            cwd=copy,
            env=environment,
            capture_output=True,
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "TOO SLOW"
    return {0: "MISSED", CAUGHT: "caught"}.get(run.returncode, "CRASHED")


def text_of(root, source):
    return (root / "hmmsym" / f"{source}.py").read_text(encoding="utf-8")


def stale():
    """The breakages whose pattern does not match in exactly one place."""
    return [
        f"{source}: {old!r}"
        for (source, _), changes in BREAKAGES.items()
        for old, _ in changes
        if text_of(ROOT, source).count(old) != 1
    ]


def main(words):
    verdicts = []
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("hmmsym", "tests", "benchmarks"):
            shutil.copytree(ROOT / name, copy / name)
        shutil.copy(ROOT / "pyproject.toml", copy)
        for (source, tests), changes in BREAKAGES.items():
            if words and not any(word in source for word in words):
                continue
            if outcome(copy, tests) != "MISSED":
                sys.exit(f"tests/{tests}.py fails before anything is broken")
            path, text = copy / "hmmsym" / f"{source}.py", text_of(copy, source)
            for old, new in changes:
                path.write_text(text.replace(old, new), encoding="utf-8")
                verdicts.append(outcome(copy, tests))
                print(f"{verdicts[-1]:9}{source}: {old!r} -> {new!r}", flush=True)
            path.write_text(text, encoding="utf-8")
    print(f"{verdicts.count('caught')} of {len(verdicts)} breakages were caught")
    return set(verdicts) == {"caught"}


if __name__ == "__main__":
    if patterns := stale():
        sys.exit("\n".join(["these patterns no longer match in one place:", *patterns]))
    sys.exit(sys.argv[1:] != ["--check"] and not main(sys.argv[1:]))
