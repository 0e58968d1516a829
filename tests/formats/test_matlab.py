import numpy as np
import pytest

import hmmsym as hs

scipy_io = pytest.importorskip("scipy.io")
scipy_sparse = pytest.importorskip("scipy.sparse")

MOVES, EMITS = np.array([[0.7, 0.3], [0.4, 0.6]]), np.array([[0.9, 0.1], [0.2, 0.8]])
MODEL = hs.HMM(MOVES, EMITS, MOVES[0])


def saved(tmp_path, **variables):
    scipy_io.savemat(tmp_path / "fit.mat", variables)
    return tmp_path / "fit.mat"


@pytest.mark.parametrize("names", [("estTR", "estE"), ("TRANS_EST", "EMIS_EST"), ("tr", "e")])
def test_usual_names(tmp_path, names):
    assert hs.load(saved(tmp_path, **dict(zip(names, (MOVES, EMITS))), seq=[1, 2])) == MODEL


def test_sparse_matrices(tmp_path):
    moves, emits = map(scipy_sparse.csc_matrix, (MOVES, EMITS))
    assert hs.load(saved(tmp_path, TRANS=moves, EMIS=emits)) == MODEL


def test_a_first_state_that_never_emits(tmp_path):
    moves = np.block([[0, 0.25, 0.75], [np.zeros((2, 1)), MOVES]])
    path = saved(tmp_path, TRANS_HAT=moves, EMIS_HAT=np.vstack([[0, 0], EMITS]))
    assert hs.load(path) == MODEL.with_start([0.25, 0.75])


def test_the_user_chooses_among_candidates(tmp_path):
    path = saved(tmp_path, TRANS=MOVES, trans=np.eye(2), EMIS=EMITS, prior=[[0], [1]])
    with pytest.raises(hs.InputError, match=r"transition: TRANS, trans; .*variables="):
        hs.load(path)
    assert hs.load(path, variables=["TRANS", "EMIS"]) == MODEL
    assert hs.load(path, variables=["TRANS", "EMIS", "prior"]) == MODEL.with_start([0, 1])
    assert hs.load(path, variables=["TRANS"]) == hs.markov_chain(MOVES)
    with pytest.raises(hs.InputError, match="no variable A"):
        hs.load(path, variables=["A", "B"])


def test_unusual_names_are_listed(tmp_path):
    with pytest.raises(hs.InputError, match=r"variables: M, R"):
        hs.load(saved(tmp_path, M=MOVES, R=EMITS))


def test_the_newest_format_is_named(tmp_path):
    (tmp_path / "new.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    with pytest.raises(hs.InputError, match="save it with -v7"):
        hs.load(tmp_path / "new.mat")


def test_a_start_is_read(tmp_path):
    started = MODEL.with_start([0, 1])
    assert hs.load(saved(tmp_path, transition=MOVES, emission=EMITS, start=[0, 1])) == started
    path = saved(tmp_path, TRANS1=MOVES, EMIS1=EMITS, start1=[0, 1], start2=[1, 0])
    assert hs.load(path) == hs.load(path, variables=["TRANS1", "EMIS1"]) == started


@pytest.mark.parametrize(
    "name, value",
    [
        *((name, [0, 1]) for name in ("prior", "pi0", "initialProb", "init_probs", "start_dist")),
        ("start", 2),
    ],
)
def test_the_user_says_whether_a_variable_is_the_start(tmp_path, name, value):
    path = saved(tmp_path, TRANS=MOVES, EMIS=EMITS, **{name: value})
    with pytest.raises(hs.InputError, match=f"{name} may be the law of the first state"):
        hs.load(path)
    assert hs.load(path, variables=["TRANS", "EMIS"]) == MODEL


def test_matrices_of_different_models_are_not_paired(tmp_path):
    with pytest.raises(hs.InputError, match=r"no pair .*TRANS1, EMIS2"):
        hs.load(saved(tmp_path, TRANS1=MOVES, EMIS2=EMITS))
    with pytest.raises(hs.InputError, match=r'"TRANS1", "EMIS1"'):
        hs.load(saved(tmp_path, TRANS1=MOVES, EMIS2=EMITS, TRANS2=MOVES, EMIS1=EMITS))
