import numpy as np
import pytest
import sympy as sp
from helpers import example, sparse

import hmmsym as hs
from hmmsym.formats.libraries import as_channel


def test_hmmlearn():
    hmm = pytest.importorskip("hmmlearn.hmm")
    data = hs.to_hmmlearn(example("p")).sample(500, random_state=0)[0]
    fitted = hmm.CategoricalHMM(2, random_state=0, n_iter=5).fit(data)
    assert float(sp.log(hs.word_probability(fitted, data[:20, 0]))) == pytest.approx(
        fitted.score(data[:20])
    )
    assert hs.kl_rate(example("p"), fitted).kind == "certified"
    edges = sparse(2, 3, 2, 0)
    assert hs.to_hmmlearn(edges).score(data[:9]) == pytest.approx(
        float(sp.log(hs.word_probability(edges, data[:9, 0])))
    )
    for model, cause in (
        (hmm.GaussianHMM(2), "lacks means_"),
        (hmm.CategoricalHMM(2), "not fitted"),
    ):
        with pytest.raises(hs.InputError, match=cause):
            hs.entropy_rate(model)


def test_sofic():
    examples = pytest.importorskip("sofic.examples")
    for theirs in (examples.golden_mean(0.3), examples.even_process()):
        assert float(hs.entropy_rate(theirs, bits=True)) == pytest.approx(theirs.entropy_rate())


def fitted(kind, emission):
    model = kind(2)
    model.startprob_, model.transmat_ = np.array([0.5, 0.5]), np.array([[0.8, 0.2], [0.35, 0.65]])
    model.emissionprob_ = np.array(emission)
    return model


def test_the_options_reach_hmmlearn():
    kind = pytest.importorskip("hmmlearn.hmm").CategoricalHMM
    short = fitted(kind, [[0.6, 0.4], [0.1, 0.9]])
    long = fitted(kind, [[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]])
    with pytest.raises(hs.InputError, match="pad=True"):
        hs.kl_rate(short, long)
    rate = hs.kl_rate(hs.as_model(short, pad=True), long, 8)
    assert float(rate) == pytest.approx(0.39559802, abs=1e-7)
    doubled = fitted(kind, [[1.2, 0.8], [0.1, 0.9]])
    with pytest.raises(hs.InputError, match="rescale=True"):
        hs.as_model(doubled)
    assert hs.as_model(doubled, rescale=True) == hs.as_model(short)


def test_multinomial_models_and_their_subclasses():
    class Mine(pytest.importorskip("hmmlearn.hmm").MultinomialHMM):
        pass

    model = fitted(Mine, [[0.6, 0.4], [0.1, 0.9]])
    model.n_trials = 5
    with pytest.raises(hs.InputError, match="emits counts"):
        hs.as_model(model)
    model.n_trials = 1
    single = hs.as_model(model)
    del model.n_trials
    assert hs.as_model(model) == single


def test_pydtmc():
    pydtmc = pytest.importorskip("pydtmc")
    p = example("p")
    arrays = np.array(p.transition, dtype=float), np.array(p.emission, dtype=float)
    named = hs.as_model(pydtmc.HiddenMarkovModel(*arrays, ["a", "b"], ["x", "y"]))
    assert named == hs.HMM(*arrays, [0.5, 0.5], ["x", "y"]) and named.state_names == ("a", "b")
    plain = hs.as_model(pydtmc.HiddenMarkovModel(*arrays))
    assert plain.symbols is None and hs.kl_rate(plain, named).kind != "infinite"
    assert abs(float(hs.kl_rate(plain, named))) < 1e-12


def test_a_moore_model_of_sofic_is_exact():
    moore = pytest.importorskip("sofic.generators.moore")
    theirs = moore.MooreHMM(observation_alphabet=frozenset([0, 1, 2]))
    for state, law in (("a", {0: 0.1, 2: 0.9}), ("b", {0: 0.7, 2: 0.3})):
        theirs.graph.add_state(state)
        theirs.set_emission_distribution(state, law)
    for move in (("a", "a", 0.7), ("a", "b", 0.1), ("a", "b", 0.2), ("b", "a", 1)):
        theirs.add_transition(*move)
    ours = hs.HMM([[0.7, 0.3], [1, 0]], [[0.1, 0, 0.9], [0.7, 0, 0.3]], symbols=[0, 1, 2])
    assert hs.as_model(theirs) == ours


def test_sofic_keeps_its_unused_symbols():
    mealy = pytest.importorskip("sofic.generators.mealy")
    theirs = mealy.MealyHMM(observation_alphabet=frozenset(range(11)))
    theirs.graph.add_state("a")
    theirs.add_transition("a", "a", 2, 0.25)
    theirs.add_transition("a", "a", 10, 0.75)
    assert list(4 * hs.as_model(theirs).emission) == [0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 3]


@pytest.mark.parametrize(
    "value, cause",
    [(2, "not the number 2"), ("m.toml", "hmmsym.load"), ([[1]], "hmmsym.HMM"), (None, "NoneType")],
)
def test_what_is_no_model(value, cause):
    with pytest.raises(hs.InputError, match=cause):
        hs.as_model(value)


def test_a_markov_chain_of_pydtmc():
    kind, moves = pytest.importorskip("pydtmc").MarkovChain, np.array([[0.8, 0.2], [0.35, 0.65]])
    assert hs.as_model(kind(moves)) == hs.markov_chain(moves)
    assert hs.as_model(kind(moves, ["a", "b"])) == hs.markov_chain(moves, states=["a", "b"])


def test_a_markov_chain_of_sofic():
    theirs = pytest.importorskip("sofic.generators.markov").MarkovChain(
        initial_distribution={"b": 1.0}
    )
    for state in "ab":
        theirs.graph.add_state(state)
    for move in (("a", "a", 0.8), ("a", "b", 0.2), ("b", "a", 1)):
        theirs.add_transition(*move)
    assert hs.as_model(theirs) == hs.markov_chain([[0.8, 0.2], [1, 0]], [0, 1], states=["a", "b"])


@pytest.mark.filterwarnings("ignore::hmmsym.Note")
@pytest.mark.parametrize("name", ["BinaryChannel", "RCT", "Delay", "Parity", "GMtoEven"])
def test_transducers_of_sofic_give_the_words_that_sofic_does(name):
    processes = pytest.importorskip("sofic.examples.processes")
    machine = getattr(processes, name)(*([0.25, 0.125] if name == "BinaryChannel" else []))
    source = processes.GoldenMean()
    theirs = machine.transduce_generator(source).words_of_length(4)
    ours = hs.through(source, machine)
    for word, probability in theirs.items():
        assert float(hs.word_probability(ours, list(map(str, word)))) == pytest.approx(probability)


def test_moore_transducers_and_empty_moves():
    transducers = pytest.importorskip("sofic.automata.transducers")
    moore = transducers.MooreMachine(initial_states=frozenset("a"))
    for state, output in (("a", 1), ("b", 0)):
        moore.graph.add_state(state)
        moore.set_output(state, output)
    for state in "ab":
        moore.add_transition(state, "a", 0)
        moore.add_transition(state, "b", 1)
    flipped = hs.through(hs.iid([0.25, 0.75]), moore)
    assert hs.information_rate(hs.iid([0.5, 0.5]), moore, bits=True) == 1
    assert hs.word_probability(flipped, [1, 1, 0]) == sp.Rational(3, 64)
    deleting = transducers.MealyMachine()
    deleting.graph.add_state("a")
    deleting.add_transition("a", "a", 0, transducers.EPSILON)
    with pytest.raises(hs.InputError, match="EPSILON"):
        as_channel(deleting)
    with pytest.raises(hs.InputError, match="not a channel"):
        hs.as_model(moore)


def test_the_limit_on_entries_comes_before_conversion():
    theirs = pytest.importorskip("sofic.generators.markov").MarkovChain()
    for state in range(20_000):
        theirs.graph.add_state(state)
    with pytest.raises(hs.LimitError, match="400,000,000"):
        hs.as_model(theirs)
    huge = pytest.importorskip("hmmlearn.hmm").CategoricalHMM(20_000)
    huge.transmat_ = huge.emissionprob_ = np.broadcast_to(1 / 20_000, (20_000, 20_000))
    with pytest.raises(hs.LimitError, match="400,000,000"):
        hs.as_model(huge)
