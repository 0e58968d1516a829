"""Print the cost model's forecasts beside the clock, for refitting hmmsym/numeric/costs.py.

python benchmarks/forecasts.py
"""

import time

import numpy as np
from flint import arb
from models import fitted

from hmmsym.algebra.precision import working_precision
from hmmsym.numeric import enclosures
from hmmsym.numeric.estimates.sampling import Simulation


def refined(enclosure):
    enclosure.refine(arb(1e-30), 1.0)
    return enclosure.schedule.spent


def sampled(p, q):
    simulation = Simulation(p, [(1, q), (-1, p)], np.random.default_rng(0), logarithmic=False)
    simulation.sample(0, 500, 2048)
    return simulation.seconds(500, 2048)


ENGINES = {
    "suffixes": lambda p, q: refined(enclosures.by_suffixes(p, p, precise=False)),
    "contexts": lambda p, q: refined(enclosures.by_jensen(p, q)),
    "sampling": sampled,
}

if __name__ == "__main__":
    print("| Engine | States | Symbols | Forecast | Seconds |\n|---|---|---|---|---|")
    for name, engine in ENGINES.items():
        for states, symbols in ((3, 2), (4, 8), (16, 2), (30, 30)):
            p, q = (model.process for model in fitted(states, symbols, stay=0.7))
            started = time.perf_counter()
            with working_precision(15):
                forecast = engine(p, q)
            seconds = time.perf_counter() - started
            print(f"| {name} | {states} | {symbols} | {forecast:.2f} | {seconds:.2f} |")
