import json
import random
import re

import numpy as np
import pytest
import sympy as sp
from helpers import EXAMPLES, example, run_json, sparse

import hmmsym as hs

CLEAN = "transition = [[0.7, 0.3], [0.4, 0.6]]\nemission = [[0.9, 0.1], [0.2, 0.8]]\n"


def loaded(tmp_path, text, name="model.toml"):
    (tmp_path / name).write_bytes(text.encode())
    return hs.load(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("transition", "Transition").replace("emission", "EMISSION"),
        CLEAN.replace("transition", "transmat_").replace("emission", "emissionprob_"),
        CLEAN.replace("0.7", '" 1 − 0.3 "').replace("0.6", '".6"').replace("0.4", "4e-1"),
        CLEAN.replace("0.9", '"3^2/10"').replace("0.1", '"10**-1"').replace("0.8", '"-(-2)^2/-5"'),
    ],
)
def test_files_as_people_type_them(tmp_path, text):
    assert loaded(tmp_path, text) == example("p")


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("0.7", '"0,7"', r"transition: row 1: entry 1 .*comma"),
        ("0.7, 0.3", "0,7, 0,3", "ragged"),
        ("0.7", '"2p"', r"write 2\*p"),
        ("0.7", "1/3", 'quotes: "1/3"'),
        ("0.7, 0.3", "1-p, p", 'quotes: "1-p"'),
        ("emission", "emision", "Did you mean 'emission'"),
        ("emission", "initial", "Did you mean 'start'"),
        ("[[0.9, 0.1], [0.2, 0.8]]", "[[0.9, 0.2], [0.1, 0.8]]", "transposed"),
        ("[[0.9, 0.1], [0.2, 0.8]]", "[[0.8, 0.2], [0.1, 0.4], [0.1, 0.4]]", "transposed"),
        ("0.4, 0.6", "0, 0", "transition row 2: it sums to 0"),
        ("0.9, 0.1", "1.1, -0.1", r"emission row 1: entry 2 is negative \(-0.1\)"),
        ("0.2, 0.8", "0.2, 0.4, 0.4", "emission: row 2: ragged"),
        ("0.7, 0.3", "0.7, 0.2", "transition row 1: it sums to 0.9,"),
        ("0.7, 0.3", "0.5, 0.495", "sums to 0.995"),
        ("0.7, 0.3", '"1/3", "666666/1000000"', "sums to 0.99999"),
        ("0.7, 0.3", '"p", "0.999999 - p"', "sums to 0.999999"),
        ("0.7", "nan", "not a finite number"),
        ("0.7", "true", "not bool"),
        ("0.7", '"1/0"', "division by zero"),
        ("0.7", '"(-2)**0.5"', "not real"),
        ("0.7", '"__import__(os)"', "not allowed"),
        ("emission", "start = [1]\nemission", "start: it has 1 entries"),
        ("emission", "Transition = [[1]]\nemission", "twice"),
        ("emission", "symbols = ['a', 'a']\nemission", "repeated"),
    ],
)
def test_errors_name_the_file_and_the_cause(tmp_path, old, new, cause):
    with pytest.raises(hs.InputError, match=f"model.toml: .*{cause}"):
        loaded(tmp_path, CLEAN.replace(old, new, 1))


def test_every_name_is_a_plain_parameter(tmp_path):
    names = ["lambda", "gamma", "E", "I", "N", "S", "ε", "None", "log"]
    model = loaded(
        tmp_path,
        json.dumps({"transition": [[1]], "emission": [[*names, "1 - " + " - ".join(names)]]}),
        "m.json",
    )
    assert list(model.emission)[:-1] == [sp.Symbol(name) for name in names]
    block = run_json("finite", tmp_path / "m.json", "--n", 1)["block"]
    assert sp.sympify(block) == hs.block_entropy(model, 1)


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_saving_loses_nothing(tmp_path, suffix):
    odd = hs.HMM([[1]], [["lambda/(1 + ε)", "1 - lambda/(1 + ε)"]], symbols=['a"\\', "é\n😀"])
    typeset = hs.binary_symmetric(*sp.symbols(r"p_{1} \epsilon"))
    assert "h (p_{1})" in hs.entropy_series(typeset, 0).latex()
    for model in (odd, typeset, sparse(2, 3, 2), *map(hs.load, EXAMPLES.glob("*.toml"))):
        hs.save(model, tmp_path / f"m.{suffix}")
        assert hs.load(tmp_path / f"m.{suffix}") == model


def test_matlab_and_numpy_files(tmp_path):
    p = example("p")
    moves, emits = np.array(p.transition, dtype=float), np.array(p.emission, dtype=float)
    np.savez(tmp_path / "a.npz", transmat_=moves, emission=emits, start=[0, 1], symbols=["a", "b"])
    assert hs.load(tmp_path / "a.npz") == hs.HMM(moves, emits, [0, 1], ["a", "b"])
    np.savez(tmp_path / "b.npz", transition=np.array([[print]]), emission=emits)
    with pytest.raises(hs.InputError, match="pickle"):
        hs.load(tmp_path / "b.npz")
    pytest.importorskip("scipy.io").savemat(
        tmp_path / "c.mat", {"TRANS": moves, "EMIS": emits, "seq": [1, 2]}
    )
    assert hs.load(tmp_path / "c.mat") == p.with_start([0.7, 0.3])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["toml", "json", "npz", "mat"])
def test_fuzzed_files_give_a_model_or_our_error(tmp_path, suffix):
    rng, path, refused = random.Random(1), tmp_path / f"m.{suffix}", 0
    if suffix == "npz":
        np.savez_compressed(path, transition=np.eye(2), emission=np.eye(2), start=[1, 0])
    elif suffix == "mat":
        pytest.importorskip("scipy.io").savemat(
            path, {"TRANS": np.eye(2), "EMIS": np.eye(2)}, do_compression=True
        )
    else:
        hs.save(example("fork"), path)
    clean = path.read_bytes()
    for _ in range(500):
        at = rng.randrange(len(clean))
        path.write_bytes(
            clean[:at]
            + bytes(rng.choices(b'[]{}",=.019e-\n\xff', k=rng.randint(0, 2)))
            + clean[at + rng.randint(0, 2) :]
        )
        try:
            hs.load(path)
        except hs.HmmsymError:
            refused += 1
    assert 100 < refused < 500


def test_fuzzed_structures_give_a_model_or_our_error(tmp_path):
    rng, built = random.Random(2), 0

    def junk(depth):
        if depth and rng.random() < 0.7:
            items = [junk(depth - 1) for _ in range(rng.randint(0, 2))]
            return items if rng.random() < 0.8 else dict(zip(["start", "0"], items))
        return rng.choice([1, 1, 0, 0.5, "p", "", None, True, [[1]], [1]])

    for _ in range(3000):
        keys = rng.choice([["transition", "emission"], ["edges"]]) + rng.sample(
            ["start", "symbols"], rng.randint(0, 1)
        )
        try:
            built += bool(
                loaded(
                    tmp_path, json.dumps({k: rng.choice([[[1]], junk(3)]) for k in keys}), "m.json"
                )
            )
        except hs.HmmsymError:
            continue
    assert built > 50


def test_a_transition_alone_is_a_markov_chain(tmp_path):
    chain = loaded(tmp_path, "transition = [[0.8, 0.2], [0.35, 0.65]]\nsymbols = ['a', 'b']")
    assert chain.state_names == chain.symbols == ("a", "b")
    assert float(hs.entropy_rate(chain)) == pytest.approx(0.553873047355077, abs=1e-14)


def test_the_list_of_r(tmp_path):
    fields = {
        "States": ["calm", "busy"],
        "Symbols": [1, 2, 3, 4],
        "startProbs": [1, 4.1e-30],
        "transProbs": [[0.8, 0.2], [0.35, 0.65]],
        "emissionProbs": [[0.3333, 0.3333, 0.3333, 1.2346e-12], [0.1, 0.2, 0.7, 0]],
    }
    with pytest.warns(hs.Note, match="emission row 'calm' sums to 0.9999"):
        model = loaded(tmp_path, json.dumps(fields), "r.json")
    assert (model.state_names, model.symbols) == (("calm", "busy"), ("1", "2", "3", "4"))
    assert float(model.emission[0, 0]) == pytest.approx(1 / 3, abs=1e-11)


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_labels_survive_saving(tmp_path, suffix):
    model = hs.HMM([["1 - p", "p"], [1, 0]], [[1, 0], [0.5, 0.5]], states=["calm", "busy"])
    hs.save(model.subs(p="q/2").with_start({"busy": 1}), tmp_path / f"m.{suffix}")
    again = hs.load(tmp_path / f"m.{suffix}")
    assert again.state_names == ("calm", "busy") and list(again.start) == [0, 1]


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_channels_survive_saving(tmp_path, suffix):
    named = hs.Channel({"x y": {"a": 1}, '"': {"a": "p", "b": "1 - p"}})
    started = hs.Channel.with_states(example("dicode").models, start=[1, 0])
    for channel in (named, started, hs.dicode_channel(), hs.gilbert_elliott_channel()):
        hs.save(channel, tmp_path / f"c.{suffix}")
        assert hs.load(tmp_path / f"c.{suffix}") == channel


@pytest.mark.parametrize(
    "name, text, cause",
    [
        ("m.hmm", "M= 3\nA:\n0.8 0.2\n", r"format is not one.*TOML.*JSON.*CSV.*MATLAB.*NumPy"),
        ("m.xml", "<hmm a='[x, y]'/>", "format is not one"),
        ("m.toml", "A:\n[0.8 0.2]\n", r"not valid TOML: .*\)$"),
        ("m.json", '{"transition": [[1 - p, p]]}', 'quotes: "1 - p"'),
        ("m.toml", "transition = [[0.7, 0.2, 0.1], [0.3, 0.65, 0.05]]", "stops has no rate"),
        ("m.toml", "[transition]\na = {a = 0.9, end = 0.1}", "'end' has no row.*stops"),
        ("m.toml", "[edges]\n0 = [[1]]\nstart = [1]", "move it above"),
        ("m.toml", "channel = [[1]]\nstart = [1]", "`start` does not go with `channel`"),
        ("m.toml", "transition = [[1]]\nstates = [1]\nsymbols = [2]", "no `emission`"),
        ("m.toml", "[input.0]\nchannel = [[1]]", "input 0 is a channel"),
    ],
)
def test_what_is_not_read_gets_a_true_message(tmp_path, name, text, cause):
    with pytest.raises(hs.InputError, match=cause):
        loaded(tmp_path, text, name)


def test_toml_needs_no_suffix(tmp_path):
    assert loaded(tmp_path, CLEAN, "model") == example("p")


@pytest.mark.parametrize("name, factors", [("pq", "p*q"), ("qp", "q*p"), ("pqp", "p*q*p")])
def test_names_run_together_are_refused(tmp_path, name, factors):
    rows = [[f"1 - {name}", name], ["p", "1 - p"], ["q", "1 - q"]]
    for table in ({"transition": rows[:2], "emission": rows[1:]}, {"channel": rows}):
        with pytest.raises(hs.InputError, match=f"Write {re.escape(factors)}"):
            loaded(tmp_path, json.dumps(table), "m.json")


def test_names_that_are_vouched_for_are_kept(tmp_path):
    a, b, ab = sp.symbols("a b ab")
    model = hs.iid([a, b, ab, 1 - a - b - ab])
    hs.save(model, tmp_path / "m.toml")
    assert hs.load(tmp_path / "m.toml").with_start([1]).parameters == ("a", "ab", "b")
    saved = hs.entropy_series(model, 0, var="a").to_dict()
    del saved["inputs"]["models"][0]["parameters"]  # as version 1 saved it
    assert hs.check_result(saved)
    with pytest.raises(hs.InputError, match="b is not one of its `parameters`"):
        loaded(tmp_path, 'parameters = ["a"]\ntransition = [["1 - a", "a"], ["b", "1 - b"]]')


def test_a_saved_result_records_rescaling(tmp_path):
    counts = hs.markov_chain([[8, 2], [7, 13]], rescale=True)
    clean = hs.markov_chain([[0.8, 0.2], [0.35, 0.65]], rescale=True)
    noisy = hs.Channel([[9, 1], [1, 9]], rescale=True)
    with pytest.warns(hs.Note):
        rounded = hs.iid([0.333, 0.333, 0.333])
    bursts = hs.gilbert_elliott_channel(0.5, 0.5, 0, 0.5)
    changed = [counts, counts.with_start([1, 0]), hs.through(counts, bursts), rounded]
    for model in (*changed, hs.through(clean, noisy)):
        saved = json.loads(json.dumps(hs.entropy_rate(model, 3).to_dict()))
        assert saved["inputs"]["models"][0]["rescaled"] is True and hs.check_result(saved)
    assert "rescaled" not in hs.entropy_rate(clean).to_dict()["inputs"]["models"][0]
    for part in (counts, noisy, hs.Channel.with_states([counts, clean])):
        hs.save(part, tmp_path / "m.toml")
        assert hs.load(tmp_path / "m.toml").rescaled
