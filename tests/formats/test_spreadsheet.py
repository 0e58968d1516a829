import random

import pytest

import hmmsym as hs

MATRIX = [[0.8, 0.2], [0.35, 0.65]]
WORDS = ("calm", "busy")


def loaded(tmp_path, text, rescale=False):
    (tmp_path / "chain.csv").write_bytes(text.encode())
    return hs.load(tmp_path / "chain.csv", rescale=rescale)


@pytest.mark.parametrize(
    "text, names",
    [
        ("0.8,0.2\n0.35,0.65\n", None),
        ("8.0e-01 2.0e-01\n3.5e-01 6.5e-01\n", None),
        ("4/5,\t1/5\n7/20,\t13/20", None),
        ("0,8;0,2\n0,35;0,65\n", None),
        ("0,8 0,2\n0,35 0,65\n", None),
        ("calm busy\ncalm 0,800 0,200\nbusy 0,350 0,650\n", WORDS),
        ('"","V1","V2"\n"1",0.8,0.2\n"2",0.35,0.65\n', None),
        ('"","calm","busy"\n"calm",0.8,0.2\n"busy",0.35,0.65\n', WORDS),
        ('"calm" "busy"\n"calm" 0.8 0.2\n"busy" 0.35 0.65\n', WORDS),
        ("from,busy,calm\ncalm,0.2,0.8\nbusy,0.65,0.35\n", WORDS),
        ("from,CALM,BUSY\ncalm,80%,20%\nbusy,35%,65%\n", WORDS),
        ("\ufeffsep=;\r\n;calm;busy\r\ncalm;0,8;0,2\r\nbusy;0,35;0,65\r\n;;\r\n", WORDS),
        ("Traffic, 2020;;\n\n;calm;busy\ncalm;0,8;0,2\nbusy;0,35;0,65\nSource: none;;\n", WORDS),
        (',calm,busy\ncalm,"0,8","0,2"\nbusy,"0,35","0,65"\n', WORDS),
        ("calm,busy\n0.8,0.2\n0.35,0.65\n", WORDS),
        (",calm,busy\n0,0.8,0.2\n1,0.35,0.65\n", WORDS),
        ("calm,0.8,0.2\nbusy,0.35,0.65\n", WORDS),
        ("0,1\n0.8,0.2\n0.35,0.65\n", ("0", "1")),
        (",0,1\n1,0.2,0.8\n0,0.65,0.35\n", ("1", "0")),
        ("age,0-9,10+\n0-9,0.8,0.2\n10+,0.35,0.65\n", ("0-9", "10+")),
    ],
)
def test_tables_as_people_save_them(tmp_path, text, names):
    chain = loaded(tmp_path, text)
    assert chain == hs.markov_chain(MATRIX, states=names) and chain.state_names == names


@pytest.mark.parametrize(
    "rows",
    [
        [["0", "1"], ["1", "0"]],
        [["p", "1 - p"], ["1 - p", "p"]],
        [["1 - a - b", "a", "b"], ["a", "0", "1 - a"], ["b", "1 - b", "0"]],
        [["1"]],
        [["0", "1.000"], ["1.000", "0"]],
    ],
)
def test_entries_are_not_taken_for_labels(tmp_path, rows):
    assert loaded(tmp_path, "\n".join(map(",".join, rows))) == hs.markov_chain(rows)


def test_counts(tmp_path):
    chain = loaded(tmp_path, ",a,b\na,8,2\nb,7,13\n", rescale=True)
    assert chain == hs.markov_chain(MATRIX, states=["a", "b"])
    assert loaded(tmp_path, "8,2\n7,13\n", rescale=True) == hs.markov_chain(MATRIX)


@pytest.mark.parametrize(
    "text, cause",
    [
        (",a,b\na,NA,0.2\nb,0.35,0.65\n", "row 'a': entry 'a': it is a missing value"),
        ("n/a,0.2\n0.35,0.65\n", "row 1: entry 1: it is a missing value"),
        (",1\n0,1\n", "missing value"),
        (",a,b\na,0.8,0.2\nb,1\n", "ragged"),
        (",a,b\na,0.8,0.2\na,0.35,0.65\n", "'a' is repeated"),
        (",a,b,stop\na,0.7,0.2,0.1\nb,0.3,0.7,0\n", "'stop' has no row.*stops has no rate"),
        (',a,b\na,"1,234",56\nb,7,8\n', "thousands or decimals"),
        (",a,b,Sum\na,8,2,10\nb,7,13,20\nSum,15,15,30\n", "'Sum' looks like totals"),
        ("1.234;56\n7;8\n", "thousands or decimals"),
        (',a,b\na,"1,200",300.5\nb,250,"2,500"\n', "thousands or decimals"),
        (";a;b\na;1.200;300,5\nb;250;2.500\n", "thousands or decimals"),
        ("12,5 100,3\n7,5 200,1\n", "5 100"),
        ("", "no table"),
    ],
)
def test_messages(tmp_path, text, cause):
    with pytest.raises(hs.InputError, match=cause):
        loaded(tmp_path, text, rescale=True)


def test_fuzzed_tables_give_a_model_or_our_error(tmp_path):
    rng, built = random.Random(3), 0
    cells = ["", "0", "1", "0.5", "0,5", "a", "b", "V1", "NA", '"', "50%"]
    for _ in range(1500):
        width, separator = rng.randint(1, 3), rng.choice(",;\t ")
        rows = [rng.choices(cells, k=width + rng.choice([0, 0, 0, 1])) for _ in range(3)]
        text = "\n".join(map(separator.join, rows[: rng.randint(1, 3)]))
        try:
            built += loaded(tmp_path, text).states
        except hs.HmmsymError as error:
            assert "cannot be read" not in str(error), text
    assert built > 5


@pytest.mark.parametrize("rescale", [False, True])
@pytest.mark.parametrize(
    "text, names",
    [
        (",calm,busy,Row sum\ncalm,0.8,0.2,1\nbusy,0.35,0.65,1\n", WORDS),
        (",Σ,calm,busy\ncalm,100%,80%,20%\nbusy,100%,35%,65%\n", WORDS),
        ("0.8,0.2,1\n0.35,0.65,1\n", None),
        ("calm,0.8,0.2,1.0\nbusy,0.35,0.65,1.0\n", WORDS),
        ("0.8,0.2\n0.35,0.65\n1.15,0.85\n", None),
        (",calm,busy,n\ncalm,0.8,0.2,120\nbusy,0.35,0.65,40\n", WORDS),
        (",calm,busy,note\ncalm,0.8,0.2,as in 2019\nbusy,0.35,0.65,\n", WORDS),
        (",calm,busy\ncalm,0.8,0.2\nbusy,0.35,0.65,a guess\n", WORDS),
        ("calm,busy,note\n0.8,0.2,fine\n0.35,0.65,rough\n", WORDS),
        ("calm,0.8,0.2,fine\nbusy,0.35,0.65,\n", WORDS),
        ("0.8,0.2,\n0.35,0.65,a guess\n", None),
        ("busy,calm,from\n0.2,0.8,calm\n0.65,0.35,busy\n", WORDS),
        ("calm,from,busy\n0.8,calm,0.2\n0.35,busy,0.65\n", WORDS),
        (",from,calm,busy\n0,calm,0.8,0.2\n1,busy,0.35,0.65\n", WORDS),
        ("calm,busy,name\n0.8,0.2,calm\n0.35,0.65,busy\n", WORDS),
        ("rare,state,calm,busy\nbusy,calm,0.8,0.2\ncalm,busy,0.35,0.65\n", WORDS),
        (",calm,busy,rare\ncalm,0.8,0.2,busy\nbusy,0.35,0.65,calm\n", WORDS),
        ("0.8,0.2,1\n0.35,0.65,2\n", ("1", "2")),
        ("0.8,0.2,calm\n0.35,0.65,busy\n", WORDS),
        ("0,1,from\n0.35,0.65,1\n0.8,0.2,0\n", ("0", "1")),
    ],
)
def test_columns_that_are_no_states(tmp_path, text, names, rescale):
    chain, clean = loaded(tmp_path, text, rescale), hs.markov_chain(MATRIX, states=names)
    assert set(chain.alphabet) == set(clean.alphabet) and hs.kl_rate(chain, clean).expr == 0


@pytest.mark.parametrize(
    "text", ["8,2,10\n7,13,20\n", "8,2\n7,13\n15,15\n", "80,20,100\n35,65,100"]
)
def test_totals_of_counts_that_cannot_be_a_state(tmp_path, text):
    assert loaded(tmp_path, text, rescale=True) == hs.markov_chain(MATRIX)


@pytest.mark.parametrize("rescale", [False, True])
@pytest.mark.parametrize(
    "text, cause",
    [
        (";ja;nein;Summe\nja;8;2;10\nnein;7;13;20\nSumme;15;15;30\n", "'Summe' looks like totals"),
        ("8,2,10\n7,13,20\n15,15,30\n", "column 3 looks like totals"),
        ("30,15,15\n10,8,2\n20,7,13\n", "column 1 looks like totals"),
        ("80,20,100\n33,66,100\n62,38,100\n", "looks like totals"),
        ("0.33,0.33,0.67\n0.11,0.22,0.33\n0.44,0.56,1\n", "looks like totals"),
        ("0.8,0.35\n0.2,0.65\n", "columns sum to 1 .* transposed"),
        ("80,35\n20,65\n", "columns sum to 100 .* transposed"),
        ("0.8,0.35\n0.2,0.65\n1,1\n", "transposed"),
        ("from,to,n\n0,0,8\n0,1,2\n1,0,7\n", "list of moves"),
        ("1,1,0.8\n1,2,0.2\n2,1,1\n", "list of moves"),
        ("n,from,to\n8,1,1\n2,1,2\n7,2,1\n", "list of moves"),
        ("von,nach,n\na,a,8\na,b,2\nb,a,7\nb,b,0\n", "list of moves"),
        (",from,to,n\n0,0,0,8\n1,0,1,2\n2,1,0,7\n", "list of moves"),
        ("i,j,n,p\n1,1,8,.8\n1,2,2,.2\n2,1,7,.35\n2,2,13,.65\n", "list of moves"),
        ("from,to,n\n0,0,8\n0,1,2\n1,2,7\n", "list of moves"),
        ("0.8001,0.3501\n0.2001,0.6501\n", "transposed"),
        (",a,b,c\na,0.9,0.3,0\nb,0.05,0.6,0\nc,0.05,0.1,0\n", "transposed"),
        ("a,b,likely next\n0.1,0.9,b\n0.7,0.3,a\n", "'likely next' could name the rows"),
        ("likely,name,a,b\nb,a,0.1,0.9\na,b,0.7,0.3\n", "could name the rows"),
        (",a,b,All\na,0.6,0.4,50\nb,0.2,0.8,100\nAll,0.33,0.67,150\n", "looks like totals"),
        (",a,b,n\na,0.6,0.4,50\nb,0.2,0.8,100\nn,50,100,150\n", "'n' looks like totals"),
        (",a,b,Total\na,10,5,16\nb,3,12,15\nTotal,13,17,0\n", "'Total' looks like totals"),
        (",a,Sum,b\na,10,16,5\nSum,13,0,17\nb,3,15,12\n", "'Sum' looks like totals"),
        ("0.0 0.0 50.0\n0.0 1.0 30.0\n1.0 0.0 30.0\n", "list of moves"),
        ("0.0e+00 0.0e+00 5e+01\n0.0e+00 1.0e+00 3e+01\n1.0e+00 0.0e+00 3e+01", "list of moves"),
        ("von,nach,n\n2,1,5\n1,2,4\n1,1,7\n", "list of moves"),
        ("from,to,n\n0,0,1\n0,1,1\n1,0,1\n", "list of moves"),
        ("8,2,1\n7,13,2\n", "must be square"),
        ("0,1,2\n1,8,2\n2,7,13\n", "labels or counts"),
        ("0.3,0.2,0.5\n0.1,0.4,0.5\n", "stops has no rate"),
        (",a,b,end\na,0.8,0.199999,1e-6\nb,0.35,0.65,0\n", "stops has no rate"),
    ],
)
def test_rescaling_is_neither_done_nor_advised_where_it_would_misread(
    tmp_path, text, cause, rescale
):
    with pytest.raises(hs.InputError, match=cause) as refusal:
        loaded(tmp_path, text, rescale)
    assert "rescale" not in str(refusal.value).replace(str(tmp_path), "")


def test_random_counts_are_read_as_counts(tmp_path):
    rng = random.Random(4)
    for _ in range(200):
        size = rng.randint(2, 5)
        counts = [[rng.randint(0, 60) + (i == j) for j in range(size)] for i in range(size)]
        chain = loaded(tmp_path, "\n".join(",".join(map(str, row)) for row in counts), True)
        assert chain == hs.markov_chain([[f"{n}/{sum(row)}" for n in row] for row in counts])


@pytest.mark.parametrize(
    "header, labels, counts",
    [
        (",a,b", "ab", [[39, 62], [61, 37]]),
        ("a,b,c", "", [[2, 1, 5], [1, 2, 4], [1, 1, 7]]),
        ("", "abc", [[1, 1, 7], [1, 2, 4], [2, 1, 5]]),
        (",a,b,c", "abc", [[5, 5, 0], [3, 0, 3], [4, 2, 2]]),
        ("", "", [[4, 1, 3, 1], [1, 2, 1, 3], [2, 2, 0, 3], [1, 2, 3, 0]]),
        ("", "", [[5, 1, 2], [1, 8, 2], [2, 7, 13]]),
        ("all,some", "", [[8, 2], [7, 13]]),
    ],
)
def test_counts_that_only_resemble_a_mistake(tmp_path, header, labels, counts):
    lines = [",".join([*labels[i : i + 1], *map(str, row)]) for i, row in enumerate(counts)]
    chain = loaded(tmp_path, "\n".join([header, *lines]), rescale=True)
    clean = hs.markov_chain([[f"{n}/{sum(row)}" for n in row] for row in counts])
    assert chain.transition.tolist() == clean.transition.tolist()


@pytest.mark.parametrize(
    "text", ["\ta\tb\na\t0,8\t0,2\nb\t0,35\t0,65\n", f"states = ['a', 'b']\ntransition = {MATRIX}"]
)
def test_a_text_file_holds_a_table_or_toml(tmp_path, text):
    (tmp_path / "chain.txt").write_text(text)
    assert hs.load(tmp_path / "chain.txt") == hs.markov_chain(MATRIX, states=["a", "b"])
