import pytest
from hypothesis import given
from hypothesis import strategies as st

from simbias.publishing import Choice, Flag, Integer, Many, Real, Text, markdown, parameters
from simbias.publishing.errors import BookError

KINDS = {
    "seed": parameters.SEED,
    "n": Integer(1, 10**18),
    "rate": Real(0, 1),
    "flag": Flag(),
    "widths": Many(Integer(1, 100), at_least=2),
    "bits": Text("[01]+", "a string of bits"),
    "optimizer": Choice("sgd", "adam"),
    "loss": Choice("ce", "l2"),
    "dataset": Choice("mnist", "fashion-mnist", "cifar10"),
    "networks": Many(Choice("oht2", "image_mlp")),
}


@pytest.mark.parametrize(
    ("name", "clean", "typed"),
    [
        (
            "n",
            10**6,
            ["1e6", 1e6, "1_000_000", "1,000,000", " 1000000 ", "'1E+06'", "10^6", "10**6"],
        ),
        ("n", 10**17 + 1, ["100000000000000001"]),
        ("rate", 0.001, ["1e-3", 1e-3, ".001"]),
        ("rate", 1.0, [1, "1"]),
        ("flag", False, ["false", "False", "NO", "off", "0", 0, False]),
        ("flag", True, ["true", "Yes", 1, True]),
        (
            "widths",
            [7, 40, 1],
            ["[7,40,1]", "(7, 40, 1)", "7,40,1", "7 40 1", (7, 40, 1), ["7", 4e1, 1]],
        ),
        ("bits", "0011", ["0011", " 0011\r"]),
        ("optimizer", "adam", ["Adam", "ADAM "]),
        ("loss", "l2", ["L2", "MSE"]),
        ("dataset", "cifar10", ["CIFAR-10", "cifar_10"]),
        ("dataset", "fashion-mnist", ["FashionMNIST", "Fashion MNIST"]),
        ("networks", ["image_mlp"], ["Image-MLP", "Image MLP", "['image_mlp']", ["IMAGE_MLP"]]),
    ],
)
def test_values_as_people_type_them(name, clean, typed):
    for value in typed:
        found = parameters.resolve(KINDS, {name: value})[name]
        assert found == clean and type(found) is type(clean)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", [0, -1, 1.5, "many", "1,5", "nan", "inf", "1e999999", True, None, [1], ""]),
        ("rate", [2, "nan", "0,001"]),
        ("flag", ["maybe", 2, None]),
        ("widths", ["7", "[7,0]", "[]", "7,x", None]),
        ("bits", ["012", "", "0'); import os #"]),
        ("optimizer", ["adamw", None, ["adam"]]),
    ],
)
def test_impossible_values_are_refused_by_name(name, values):
    for value in values:
        with pytest.raises(BookError, match=f"Parameter {name} must be"):
            parameters.resolve(KINDS, {name: value})


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(BookError, match="Unknown parameter 'sed'. Did you mean 'seed'"):
        parameters.resolve(KINDS, {"sed": 1})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(encoding, tmp_path):
    file = tmp_path / "p.yml"
    text = '# é\r\nn: 1e6\r\nseed: "010"\r\nbits: 0011\r\nflag: no\r\nwidths:\r\n- 7\r\n- 1\r\n'
    file.write_bytes(text.encode(encoding))
    expected = {"n": 10**6, "seed": 10, "bits": "0011", "flag": False, "widths": [7, 1]}
    assert parameters.resolve(KINDS, parameters.read_file(file)) == expected


@pytest.mark.parametrize("text", ["seed = 3", "[1, 2]", "a: [1"])
def test_a_file_that_is_not_parameters_is_named(text, tmp_path):
    (tmp_path / "p.yml").write_text(text)
    with pytest.raises(BookError, match="p.yml"):
        parameters.read_file(tmp_path / "p.yml")


@given(st.text("ab*_`<>[]()|$&;#\\!", min_size=1))
def test_escaped_text_stays_text(text):
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().parseInline(markdown.escape(text))[0].children
    assert [(token.type, token.content) for token in tokens] == [("text", text)]
