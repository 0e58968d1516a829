"""Time hmmsym beside its baselines, and print the tables of docs/benchmarks.md.

    python benchmarks/run.py [--full] [WORD ...]

Words choose the rows whose names hold one. --full adds the rows that take minutes. Each row runs in
a new process, under a cap of 4 GB, on models that are built inside the timing, after the imports.
"""

import gc
import math
import resource
import subprocess
import sys
import tempfile
import time
from decimal import Decimal

import baselines
import numpy as np
from models import (
    EXAMPLES,
    dense_chains,
    filtered,
    fitted,
    flipped_source,
    load,
    noisy,
    sticky,
    symbolic,
    unifilar,
)

import hmmsym as hs


def timed(work, repeats=1):
    """The least time of some runs, and the last result."""
    best = math.inf
    gc.collect()  # or a pass over all that was imported may fall in the time
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - started)
    return best, result


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def command(line):
    def work():
        with tempfile.TemporaryFile() as sink:
            words = [sys.executable, "-m", "hmmsym", *line.split()]
            subprocess.run(words, cwd=EXAMPLES, stdout=sink, stderr=sink, check=True)

    return f"`{line}`", lambda: (timed(work, 2)[0], None, "")


def alone(work, target=None):
    """With a number's kind and error, and the target in seconds if that is missed."""

    def measure():
        seconds, result = timed(work)
        notes = [f"past its target of {target} s"] if target and seconds > target else []
        if not getattr(result, "ok", True):
            notes.append("digits out of reach")
        if isinstance(result, hs.Rate) and result.error:
            notes.append(f"{result.kind} to {Decimal(str(result.error)):.0e}")
        return seconds, peak_megabytes(), "; ".join(notes)

    return measure


def beside(work, name, baseline, repeats=1):
    def measure():
        ours, peak, theirs = timed(work, repeats)[0], peak_megabytes(), timed(baseline)[0]
        return (
            ours,
            peak,
            f"{name}: {theirs:.3g} s, {theirs / ours:,.{1 if theirs > ours else 4}f}×",
        )

    return measure


def entropy_series(name, order, target, **values):
    return alone(lambda: hs.entropy_series(*load(name, **values), order), target)


def beside_enumeration(name, order, n, **values):
    """Coefficient `order` is final at length n."""
    return beside(
        lambda: hs.entropy_series(*load(name, **values), order),
        f"enumeration at N = {n}",
        lambda: baselines.enumerated_series(*load(name, **values), None, order, n),
    )


def beside_peers(build):
    """A rate by default, and the errors of hmmlearn and sofic in as much time."""

    def measure():
        p, q = [*build(), None][:2]
        seconds, rate = timed(lambda: hs.kl_rate(p, q) if q else hs.entropy_rate(p))
        peak, sampled = peak_megabytes(), baselines.hmmlearn_error(p, q, seconds)
        counted = abs(baselines.sofic_value(p, q, seconds) - float(rate))
        ours = f"{rate.kind} to {float(rate.error):.0e}"
        return seconds, peak, f"{ours}; hmmlearn {sampled:.0e}; sofic {counted:.0e}"

    return measure


def flipped(*names):
    return beside_peers(lambda: load(*names, epsilon=0.1))


def sampling_beside_hmmlearn():
    p, q = fitted(12, 6, stay=0.9)
    seconds, rate = timed(lambda: hs.kl_rate(p, q, 4, method="sampling"))
    peak, ratio = peak_megabytes(), baselines.hmmlearn_error(p, q, seconds) / float(rate.error)
    return seconds, peak, f"{ratio**2:,.0f}× hmmlearn at equal standard error"


def chain_rate(states, divergence):
    """From arrays, beside NumPy's value with no bound on its error."""
    arrays = dense_chains(states)[: 1 + divergence]
    rate = hs.kl_rate if divergence else hs.entropy_rate
    scores = arrays[-1] / arrays[0] if divergence else arrays[0]
    return beside(
        lambda: rate(*map(hs.markov_chain, arrays)),
        "NumPy",
        lambda: baselines.plain_rate(arrays[0], scores),
    )


def beside_tables(work):
    return beside(work, "by tables", lambda: baselines.by_tables(work))


def capacity(source, channel, noise, target, digits=None):
    def measure():
        given = source, load(channel, epsilon=noise)[0]
        seconds, found = timed(lambda: hs.capacity(*given, digits, bits=True))
        missed = f"past its target of {target} s; " * (seconds > target)
        return (
            seconds,
            peak_megabytes(),
            f"{missed}width {float(found.ceiling - found.floor):.1e} bits",
        )

    return measure


def exponent(work, size):
    """How time, and memory beyond the imports, grow when the size doubles."""

    def measure():
        base = peak_megabytes()
        small, large = (
            (timed(lambda n=n: work(n))[0], peak_megabytes() - base) for n in (size, 2 * size)
        )
        seconds, memory = np.log2(np.divide(large, small))
        return large[0], peak_megabytes(), f"exponents: time {seconds:.1f}, memory {memory:.1f}"

    return measure


SNR, PQ, THREE = ("p-snr", "q-snr"), ("p", "q"), ("p3", "q3")
GOLDEN, FAIR, FLIP = load("golden", "fair", "flip")
FRESH = [load(*SNR) for _ in range(21)]  # so that no repeat gains from an earlier one

# fmt: off
ROWS = {
    "Series with zeros, memory or high noise": [
        ("`golden-bsc`, q = 1/3, order 40", entropy_series("golden-bsc", 40, 5, q="1/3")),
        ("`golden-bsc`, q = 1/3, order 6", beside_enumeration("golden-bsc", 6, 14, q="1/3")),
        ("`golden-bsc` in q, order 12", entropy_series("golden-bsc", 12, 10)),
        ("`rll13-bsc`, order 6", entropy_series("rll13-bsc", 6, 10)),
        ("`rll27-bsc`, order 1", entropy_series("rll27-bsc", 1, 1)),
        ("`rll27-bsc`, order 2", entropy_series("rll27-bsc", 2, 60)),
        ("`order2-bsc`, order 12", entropy_series("order2-bsc", 12, 5)),
        ("`order2-bsc`, order 8", beside_enumeration("order2-bsc", 8, 11)),
        ("`order3-bsc`, order 5", entropy_series("order3-bsc", 5, 10)),
        ("`high-noise`, p = 1/5, order 60", entropy_series("high-noise", 60, 3, p="1/5")),
        ("`high-noise` in p, order 24", entropy_series("high-noise", 24, 10)),
        ("`markov-erasure`, p = 1/5, order 100", entropy_series("markov-erasure", 100, 2, p="1/5")),
        ("`markov-erasure`, p = 1/5, order 6", beside_enumeration("markov-erasure", 6, 8, p="1/5")),
        ("four taps at high noise, order 6", alone(lambda: hs.entropy_series(filtered(1, 1, -1, -1), 6), 3)),
        ("`bursty`, order 2, 8 digits",
            alone(lambda: hs.entropy_series(*load("bursty"), 2, digits=8), 10)),
        ("`even-bsc`, order 2, 8 digits",
            alone(lambda: hs.entropy_series(*load("even-bsc"), 2, digits=8), 2)),
    ],
    "Series at high SNR and almost memoryless": [
        ("two states, order 4", beside(lambda: hs.kl_series(*FRESH.pop(), 4),
            "plain SymPy", lambda: baselines.plain_sympy(*FRESH.pop(), 4), 20)),
        ("two states, order 11", beside(lambda: hs.kl_series(*FRESH.pop(), 11),
            "enumeration", lambda: baselines.enumerated_series(*FRESH.pop(), 11, 13), 5)),
        ("high SNR, order 100", alone(lambda: hs.kl_series(*load(*SNR), 100), 0.6)),
        ("almost memoryless, order 100",
            alone(lambda: hs.kl_series(*load("p-am"), hs.memoryless_path(*load("q")), 100), 2)),
        ("three states, order 30", beside_tables(lambda: hs.kl_series(*noisy(3), 30))),
        ("four states, order 12", beside_tables(lambda: hs.kl_series(*noisy(4), 12))),
        ("four states, order 26 (--full)", alone(lambda: hs.kl_series(*noisy(4), 26), 30)),
        ("six states, order 6", alone(lambda: hs.kl_series(*noisy(6), 6))),
        ("two states, 17-digit entries, order 50", alone(lambda: hs.kl_series(*noisy(2, 17), 50))),
        ("`bsc` in p, order 30", entropy_series("bsc", 30, 8)),
        ("eight symbolic parameters, order 3", alone(lambda: hs.kl_series(*symbolic(), 3), 20)),
        ("the series of D_12, order 20", beside(lambda: hs.kl_series(*load(*SNR), 20, n=12),
            "enumeration", lambda: baselines.enumerated_series(*load(*SNR), 20, 12))),
        ("D_12 in ε, exactly", alone(lambda: hs.finite(*load(*SNR), 12))),
        ("settling table, order 8", alone(lambda: hs.settling(*load(*SNR), 8))),
        ("closed form, order 3, verified",
            alone(lambda: hs.closed_form("almost-memoryless", 3, verify=True), 10)),
    ],
    "Chains and machines": [
        ("entropy of a dense chain of 100 states", chain_rate(100, divergence=False)),
        ("divergence of two such chains", chain_rate(100, divergence=True)),
        ("entropy of a dense chain of 500 states", chain_rate(500, divergence=False)),
        ("divergence of two chains of 500 states", chain_rate(500, divergence=True)),
        ("a unifilar machine of 127 states, exactly",
            beside(lambda: hs.entropy_rate(hs.HMM.from_edges(unifilar(127))),
            "NumPy", lambda: baselines.plain_rate(unifilar(127), unifilar(127)))),
    ],
    "Rates of 3 to 16 states, by default": [
        ("`order2-bsc`", flipped("order2-bsc")),
        ("`order3-bsc`", flipped("order3-bsc")),
        ("`rll13-bsc`", flipped("rll13-bsc")),
        ("`rll27-bsc`", flipped("rll27-bsc")),
        ("`even-erasure`", flipped("even-erasure")),
        ("`mess3`", beside_peers(lambda: load("mess3"))),
        ("`order2-bsc` against `order3-bsc`", flipped("order2-bsc", "order3-bsc")),
        ("`rll13-bsc` against itself at ε = 0.05",
            beside_peers(lambda: [*load("rll13-bsc", epsilon=0.1), *load("rll13-bsc", epsilon=0.05)])),
        ("a source of order 4, through flips", beside_peers(lambda: [flipped_source(4)])),
    ],
    "Other rates": [
        ("`p`, `q`, 15 digits", alone(lambda: hs.kl_rate(*load(*PQ), 15), 0.03)),
        ("`p`, `q`, 100 digits", beside(lambda: hs.kl_rate(*load(*PQ), 100),
            "uncertified collocation", lambda: baselines.plain_collocation(*load(*PQ), 110, 100))),
        ("`p`, `q`, 1,000 digits (--full)", alone(lambda: hs.kl_rate(*load(*PQ), 1000))),
        ("the sticky pair, 30 digits",
            alone(lambda: hs.kl_rate(*load("p-sticky", "q-sticky"), 30), 1)),
        ("information through Gilbert–Elliott, 25 digits",
            alone(lambda: hs.information_rate(*load("fair", "gilbert-elliott"), 25), 1)),
        ("`p3`, `q3`, 12 digits", alone(lambda: hs.kl_rate(*load(*THREE), 12), 3)),
        ("three fitted states, self-transitions 0.9, 8 digits",
            alone(lambda: hs.kl_rate(*fitted(3, 4, stay=0.9), 8))),
        ("four fitted states, 8 digits", alone(lambda: hs.kl_rate(*fitted(4, 4), 8), 10)),
        ("six fitted states, 8 symbols, by default", alone(lambda: hs.kl_rate(*fitted(6, 8)))),
        ("12 fitted states, 6 symbols, sampled", sampling_beside_hmmlearn),
        ("20 fitted states, 30 symbols, by default",
            alone(lambda: hs.kl_rate(*fitted(20, 30, stay=0.8)))),
        ("200 fitted states, 1,000 symbols, 3 digits",
            alone(lambda: hs.kl_rate(*fitted(200, 1000), 3), 10)),
        ("D_N of `p`, `q` to N = 200", alone(lambda: hs.conditional_values(*load(*PQ), 200), 1)),
        ("D_N of `p3`, `q3` to N = 1,000",
            alone(lambda: hs.conditional_values(*load(*THREE), 1000))),
        ("100 two-state models, 8 digits", alone(lambda: hs.distances(fitted(2, 2, 100), 8), 20)),
        ("30 eight-state models, 3 digits",
            alone(lambda: hs.distances(fitted(8, 6, 30, stay=0.7), 3), 30)),
    ],
    "Moments and interior series": [
        ("ρ(20), three states", alone(lambda: hs.moment_growth(*load(*THREE), 20), 1)),
        ("ρ(1/2), 30 digits", alone(lambda: hs.moment_growth(*load(*PQ), 0.5, 30), 0.3)),
        ("Rényi divergence, 12 digits", alone(lambda: hs.renyi_rate(*load(*PQ), 0.5, 12), 1)),
        ("Rényi divergence, three states, 6 digits",
            alone(lambda: hs.renyi_rate(*load(*THREE), 0.5, 6), 10)),
        ("Rényi divergence, eight fitted states, by default",
            alone(lambda: hs.renyi_rate(*fitted(8, 6, stay=0.7), 0.5))),
        ("Chernoff information, 10 digits",
            alone(lambda: hs.chernoff_information(*load(*PQ), 10), 3)),
        ("variance of the log ratio, 12 digits",
            alone(lambda: hs.log_ratio_variance(*load(*PQ), 12), 1)),
        ("Fisher information of `bsc`, 10 digits",
            alone(lambda: hs.fisher_information(*load("bsc"), {"p": 0.2, "epsilon": 0.1}, digits=10))),
        ("Fisher information of three states that stay with chance 0.98",
            alone(lambda: hs.fisher_information(sticky(3), {"a": 0.02, "e": 0.2}, digits=1), 10)),
        ("ten interior coefficients, 20 digits",
            alone(lambda: hs.kl_series(*load("p", "p-theta"), 10, digits=20), 2)),
    ],
    "Capacity": [
        ("golden mean, flips of 0.05", capacity(GOLDEN, "flip", 0.05, 1)),
        ("the same ceiling, from windows of 14", beside(
            lambda: hs.capacity(GOLDEN, FLIP.subs(epsilon=0.05)),
            "dense Blahut–Arimoto, unproved", lambda: baselines.golden_ceiling(0.05, 14))),
        ("golden mean, flips of 0.11", capacity(GOLDEN, "flip", 0.11, 10)),
        ("golden mean, flips of 0.3", capacity(GOLDEN, "flip", 0.3, 10)),
        ("golden mean, erasures of 0.1", capacity(GOLDEN, "erase", 0.1, 10)),
        ("golden mean, erasures of 0.5", capacity(GOLDEN, "erase", 0.5, 10)),
        ("`dicode`, erasures of 0.5", capacity(FAIR, "dicode", 0.5, 10)),
        ("RLL(1,3), flips of 0.01, 8 digits", capacity(hs.rll(1, 3), "flip", 0.01, 10, 8)),
        ("RLL(2,7), flips of 0.01, 8 digits", capacity(hs.rll(2, 7), "flip", 0.01, 10, 8)),
        ("golden mean, flips, order 6, 20 digits",
            alone(lambda: hs.capacity_series(GOLDEN, FLIP, 6, digits=20), 5)),
        ("RLL(1,3), flips, order 3, 20 digits",
            alone(lambda: hs.capacity_series(hs.rll(1, 3), FLIP, 3, digits=20), 30)),
        ("golden mean, flips, order 3, exactly", alone(lambda: hs.capacity_series(GOLDEN, FLIP, 3))),
    ],
    "Beyond the mean, and rare events": [
        ("variance of `bsc` in p, order 4", alone(lambda: hs.variance_series(*load("bsc"), order=4), 10)),
        ("variance of `golden-bsc` in q, order 2",
            alone(lambda: hs.variance_series(*load("golden-bsc"), order=2), 5)),
        ("excess of `bsc` in p, order 12", alone(lambda: hs.excess_series(*load("bsc"), order=12), 10)),
        ("excess of `bsc`, p = 1/5, order 8", beside(
            lambda: hs.excess_series(*load("bsc", p="1/5"), order=8), "enumeration at N = 10",
            lambda: baselines.enumerated_series(*load("bsc", p="1/5"), None, 8, 10))),
        ("excess of `p`, `q`, 12 digits", alone(lambda: hs.excess(*load(*PQ), 12), 1)),
        ("excess of `p3`, `q3`, 10 digits", alone(lambda: hs.excess(*load(*THREE), 10))),
        ("Rényi divergence of order 1/2 at high SNR, order 8",
            alone(lambda: hs.renyi_series(*load(*SNR), alpha=0.5, order=8), 5)),
        ("min-entropy of `p3`", alone(lambda: hs.renyi_rate(*load("p3"), alpha=math.inf))),
        ("min-entropy of a machine of 127 states",
            alone(lambda: hs.renyi_rate(hs.HMM.from_edges(unifilar(127)), alpha=math.inf))),
        ("rare flips of `bsc`, order 1, 10 digits",
            alone(lambda: hs.entropy_series(*load("bsc", epsilon=0.1), 1, digits=10), 1)),
    ],
    "Commands": [
        command("--help"),
        command("rate p.toml q.toml"),
        command("rate fair.toml --through dicode.toml --information --bits"),
        command("series golden-bsc.toml --order 12 --verify"),
        command("series golden.toml --through flip.toml --information --order 6"),
        command("series bsc.toml --order 30"),
        command("series p-snr.toml q-snr.toml --order 100"),
        command("capacity golden.toml --through flip.toml --set epsilon=0.05 --bits"),
        command("capacity golden.toml --through flip.toml --order 4"),
        command("series golden-bsc.toml --order 2 --variance"),
        command("rate p.toml q.toml --excess --digits 12"),
        command("series bsc.toml --set epsilon=1/10 --order 1 --digits 10"),
        command("rate p-gaussian.toml q-gaussian.toml --digits 10"),
        command("series golden.toml --max-entropy --through flip.toml --information --order 10"),
        command("radius bsc.toml --set p=1/5"),
        command("finite p.toml q.toml --n 16"),
        command("settle p-am.toml q-am.toml --order 5"),
        command("formula --regime high-snr --order 3"),
        command("moments p.toml q.toml --power 0.5"),
        command("check ../../derivations/results/bsc-am-50.json"),
        command("distances p.toml q.toml p-sticky.toml"),
    ],
    "Growth": [
        ("two states, order 100 to 200", exponent(lambda k: hs.kl_series(*load(*SNR), k), 100)),
        ("three states, order 20 to 40", exponent(lambda k: hs.kl_series(*noisy(3), k), 20)),
        ("two states, 200 to 400 digits", exponent(lambda d: hs.kl_rate(*load(*PQ), d), 200)),
    ],
}
# fmt: on


def measure(table, row):
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    name, work = ROWS[table][int(row)]
    seconds, peak, note = work()
    rest = "" if peak is None else f" {peak:.0f} | {note} |"
    print(f"| {name.removesuffix(' (--full)')} | {seconds:.3g} |{rest}")


def main(arguments):
    words = [word for word in arguments if word != "--full"] or [""]
    for table, rows in ROWS.items():
        columns = ["Work", "Seconds", "Peak MB", "Notes"][: 2 if table == "Commands" else None]
        heading = f"\n## {table}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|\n"
        for row, (name, _) in enumerate(rows):
            chosen = any(word in f"{table} {name}" for word in words)
            if chosen and ("--full" in arguments or "--full" not in name):
                print(heading, end="", flush=True)
                subprocess.run([sys.executable, __file__, "--row", table, str(row)], check=True)
                heading = ""


if __name__ == "__main__":
    measure(*sys.argv[2:]) if sys.argv[1:2] == ["--row"] else main(sys.argv[1:])
