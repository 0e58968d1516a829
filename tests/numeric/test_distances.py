import csv
import io
import shutil
from functools import cache

import joblib
import numpy as np
import pytest
import sympy as sp
from helpers import EXAMPLES, example, holds, positive, run, run_json

import hmmsym as hs
from hmmsym.numeric import pairwise
from hmmsym.runtime import limits


def sticky(seed):
    model = positive(seed, 8, 2)
    return hs.HMM((model.transition + 9 * sp.eye(8)) / 10, model.emission)


MIXED = [positive(0, 2, 2), sticky(1), example("golden-mean"), sticky(2), example("coin")]


@cache
def mixed():
    return hs.distances(MIXED, 3, jobs=1)


def test_each_entry_is_the_rate_of_its_row_from_its_column():
    matrix = mixed()
    assert {kind for row in matrix.kinds for kind in row} == {
        "exact",
        "certified",
        "estimate",
    } and matrix.ok
    for (i, j), value in np.ndenumerate(matrix.values):
        single = hs.kl_rate(MIXED[i], MIXED[j], 3)
        assert value == pytest.approx(
            float(single), abs=4 * (matrix.errors[i, j] + float(single.error))
        )
    with pytest.raises(hs.InputError, match="infinite"):
        matrix.condensed()


def test_workers_do_not_change_the_matrix():
    assert hs.distances(MIXED, 3, jobs=2).json() == mixed().json()
    with joblib.parallel_config(backend="threading"):
        threaded = hs.distances(MIXED[::2], 30, jobs=3)
    assert threaded.ok and threaded.json() == hs.distances(MIXED[::2], 30).json()
    assert hs.distances(MIXED, 3, seed=6).text() != mixed().text()


def test_a_dask_cluster_serves_as_it_is():
    distributed = pytest.importorskip("dask.distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 2,
        "dashboard_address": None,
        "host": "127.0.0.1",
    }
    with distributed.Client(**options), joblib.parallel_config(backend="dask"):
        clustered = hs.distances(MIXED, 3)
    assert clustered.json() == mixed().json()


def test_clustering():
    hierarchy = pytest.importorskip("scipy.cluster.hierarchy")
    models = {f"{p} {e}": hs.binary_symmetric(p, e) for p in (0.1, 0.8) for e in (0.05, 0.07)}
    matrix = hs.distances(models, 8, symmetric=True)
    assert (np.asarray(matrix) == matrix.values.T).all() and matrix.errors.max() <= 1e-8
    a, b, c, d = hierarchy.fcluster(hierarchy.linkage(matrix.condensed()), 2, "maxclust")
    assert a == b != c == d


def test_names_stay_text(tmp_path):
    path = shutil.copy(EXAMPLES / "p.toml", tmp_path / "=1+1,x_$.toml")
    rows = list(csv.reader(io.StringIO(run("distances", path, "@q", "--format", "csv").stdout)))
    assert rows[0] == ["", "'=1+1,x_$", "q"] and rows[1] == ["'=1+1,x_$", "0", "0.035328345682737"]
    assert r"=1+1,x\_\$" in run("distances", path, "@q", "--format", "latex").stdout
    assert run_json("distances", path, "@q")["names"] == ["=1+1,x_$", "q"]


def test_errors_cover_the_rounding_to_doubles():
    models = [example("p"), example("q")]
    matrix, truth = hs.distances(models, 30), hs.kl_rate(*models, 40)
    assert holds(truth, matrix.values[0, 1], matrix.errors[0, 1]) and matrix.errors[0, 1] < 1e-17


def test_errors_in_csv():
    written = run("distances", "@p", "@q", "--digits", 6, "--format", "csv", "--errors").stdout
    header, first, _ = csv.reader(io.StringIO(written))
    assert header[3:] == ["error of p", "error of q"] and 0 < float(first[4]) <= 1e-6
    assert run("distances", "@p", "@q", "--errors").exit_code == 2


def test_lifted_limits_reach_the_workers():
    with hs.unlimited(), joblib.parallel_config(n_jobs=2):
        tasks = (joblib.delayed(pairwise._in_worker)(limits.lifted(), limits.lifted) for _ in "ab")
        assert joblib.Parallel()(tasks) == [True, True]


def test_joblibs_own_backend_does_the_work():
    class Counting(joblib.parallel.ThreadingBackend):
        def configure(self, n_jobs=1, **options):
            asked.append(n_jobs)
            return super().configure(n_jobs, **options)

    asked = []
    with joblib.parallel_config(backend=Counting(), n_jobs=3):
        hs.distances([example("p"), example("q")], 5)
    assert asked == [3]
