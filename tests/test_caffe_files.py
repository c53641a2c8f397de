"""Prototxts as people write them, caffemodels as Caffe's versions do, and what is refused."""

import random
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from support import assert_outputs, inspect, nnweld, refusal, run, save_inputs
from support.caffe import blob, field, save_caffe, stored_layer, stored_v1_layer
from support.damage import check_survival

X = np.array([[[[1, -2, 3]]]], np.float32)
W = np.array([[1, 2, 3], [4, 5, -6]], np.float32)
B = np.array([0.5, -1], np.float32)
Y = np.array([[6.5, -12.5]], np.float32)
WEIGHTS = stored_layer("dense", blob(W), blob(B))

SHAPE = "dim: 1 dim: 1 dim: 1 dim: 3"
INPUT = f'layer {{ name: "in" type: "Input" top: "x" input_param {{ shape {{ {SHAPE} }} }} }}'
NET = f"""name: "sample"
{INPUT}
layer {{
  name: "dense"
  type: "InnerProduct"
  bottom: "x"
  top: "y"
  param {{ lr_mult: 1 }}
  inner_product_param {{
    num_output: 2
    bias_term: true
    weight_filler {{ type: "xavier" }}
  }}
}}
layer {{ name: "act" type: "ReLU" bottom: "y" top: "y" relu_param {{ negative_slope: 0.5 }} }}
"""

V1_NET = """input: "x" input_dim: 1 input_dim: 1 input_dim: 1 input_dim: 3
layers { name: "dense" type: INNER_PRODUCT bottom: "x" top: "y" blobs_lr: 1 weight_decay: 0
         inner_product_param { num_output: 2 } }
layers { name: "act" type: RELU bottom: "y" top: "y" relu_param { negative_slope: 0.5 } }
"""
V1_WEIGHTS = field(1, b"net") + stored_v1_layer("dense", 14, W, B)


def edited(old: str, new: str) -> str:
    assert old in NET
    return NET.replace(old, new)


def layer(kind: str, bottom: str, top: str, rest: str = "") -> str:
    return f'layer {{ name: "{top}" type: "{kind}" bottom: "{bottom}" top: "{top}" {rest} }}\n'


def output_names(path: Path, *options: str) -> list[str]:
    return [port["name"] for port in inspect(path, *options)["outputs"]]


SPELLINGS = {
    "plain": NET,
    "crlf": edited("\n", "\r\n"),
    "cr": edited("\n", " # note\r"),
    "byte-order mark": "\ufeff" + NET,
    "comments": "# é {\n" + edited("\n", ' # it\'s "}"\n') + "# no newline",
    "single quotes": edited('"', "'"),
    "colons": edited(" {", ": {"),
    "commas": edited('"\n', '",\n').replace("}", "},"),
    "semicolons": edited('"\n', '";\n').replace("}", "};"),
    "angle brackets": edited("{", "<").replace("}", ">"),
    "no blanks": edited(": ", ":").replace(" {", "{").replace("\n", "\t"),
    "lists": edited(SHAPE, "dim: [1, 1] dim: [] dim: [ 1,3 ]").replace('m: "x"', 'm: ["x"]'),
    "list of messages": edited("param { lr_mult: 1 }", "param [{ lr_mult: 1 }, <>]"),
    "escapes": edited('"dense"', "'\\x64\\145' \"nse\""),
    "numbers": edited("0.5", "5E-1f").replace("t: 2", "t: 0x2").replace("true", "True"),
    "input_shape": edited(INPUT, f'input: "x" input_shape {{ {SHAPE} }}'),
    "no shape": edited(INPUT, 'input: "x"'),
    "v1": V1_NET,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_read_the_same(spelling: str, tmp_path: Path) -> None:
    assert_outputs(run(save_caffe(tmp_path, SPELLINGS[spelling], WEIGHTS), inputs=[X]), [Y])


UNPACKED_BIAS = field(7, field(1, 2)) + b"".join(b"\x2d" + number.tobytes() for number in B)


@pytest.mark.parametrize(
    "weights",
    [
        V1_WEIGHTS,
        stored_layer("dense", blob(W.astype(np.float64)), UNPACKED_BIAS + field(6, B.tobytes())),
        stored_layer("for training", blob(B)) + WEIGHTS,
    ],
    ids=["legacy", "doubles, unpacked, with gradients", "other layers"],
)
def test_forms_of_weights(weights: bytes, tmp_path: Path) -> None:
    (tmp_path / "trained.bin").write_bytes(weights)
    model = save_caffe(tmp_path, NET).rename(tmp_path / "deploy.txt")
    assert_outputs(run(model, "--params", tmp_path / "trained.bin", inputs=[X]), [Y])


@pytest.mark.parametrize("owner", ["dense", "twin"])
def test_shared_weights(owner: str, tmp_path: Path) -> None:
    names = 'param { name: "w" } param { name: "b" }'
    twin = layer("InnerProduct", "x", "twin", f"{names} inner_product_param {{ num_output: 2 }}")
    text = edited("param { lr_mult: 1 }", names) + twin
    model = save_caffe(tmp_path, text, stored_layer(owner, blob(W), blob(B)))
    assert_outputs(run(model, inputs=[X]), [Y, X[0, 0] @ W.T + B])


def test_outputs_are_the_unread_blobs_in_layer_order(tmp_path: Path) -> None:
    text = INPUT + layer("Split", "x", "z", 'top: "quiet"') + layer("AbsVal", "x", "m")
    text += layer("Power", "x", "x", "power_param { scale: 2 }") + layer("ReLU", "x", "a")
    model = save_caffe(tmp_path, text + 'layer { type: "Silence" bottom: "quiet" }')
    assert output_names(model) == ["z", "m", "a"]
    assert_outputs(run(model, inputs=[X]), [X, abs(X), 2 * X.clip(0)])
    assert_outputs(run(model, "--output", "x", inputs=[X]), [2 * X])


def test_rules_choose_the_layers(tmp_path: Path) -> None:
    rules = {
        "yes_test": "include { phase: TEST }",
        "no_train": "include { phase: TRAIN }",
        "yes_not_train": "exclude { phase: TRAIN }",
        "no_not_test": "exclude { phase: TEST }",
        "yes_either": "include { phase: TRAIN } include { stage: 'deploy' }",
        "no_both": "include { stage: 'deploy' stage: 'other' }",
        "no_not_stage": "include { not_stage: 'deploy' }",
        "yes_level": "include { min_level: 2 max_level: 2 }",
        "no_low": "include { min_level: 3 }",
        "no_high": "include { max_level: 1 }",
    }
    text = INPUT + "state { level: 2 stage: 'deploy' }"
    text += "".join(layer("ReLU", "x", name, rule) for name, rule in rules.items())
    assert output_names(save_caffe(tmp_path, text)) == [name for name in rules if "yes" in name]


def test_a_negative_position_is_out_of_range(tmp_path: Path) -> None:
    embed = layer("Embed", "x", "e", "embed_param { input_dim: 4 num_output: 1 bias_term: false }")
    model = save_caffe(tmp_path, INPUT + embed, stored_layer("e", blob(np.ones((4, 1)))))
    assert "out of range" in nnweld("run", model, *save_inputs([X], tmp_path), status=1).stderr


def test_shape_resizes_an_input(tmp_path: Path) -> None:
    model = save_caffe(tmp_path, NET, WEIGHTS)
    assert inspect(model, "--shape", "x=5x3")["outputs"][0]["shape"] == [5, 2]


BAD_TEXTS = [
    (edited("num_output: 2", "num_output 2"), "line 10, column 16: expected ':' or '{'"),
    (edited("num_output: 2", "num_output:"), "a value for 'num_output' of line 10"),
    (edited("num_output: 2", "num_output: 2.5"), "line 10, column 5: 'num_output' is 2.5, but"),
    (
        edited("num_output: 2", "num_output: 2 num_output: 2"),
        "column 19: 'num_output' is given twice",
    ),
    (edited("num_output: 2", 'num_output: "2"'), "'num_output' takes a number"),
    (
        edited('"dense"', '"dense').replace("\n", "\r\n"),
        'line 4, column 15: expected the closing "',
    ),
    (
        edited('"dense"', "“dense”"),
        "line 4, column 9: expected a value for 'name' of line 4, but found '“'",
    ),
    (edited('"dense"', '"a\\0"'), "line 4, column 12: expected an escape"),
    (edited("  }\n}", "  }"), "the '}' that ends 'layer' of line 3, but found the end of the file"),
    (NET + "}", "line 16, column 1: expected a field, but found '}'"),
    (NET + "a { " * 200, "nests deeper than the limit of 100"),
    (edited("true", "yes"), "'bias_term' is yes, but takes true or false"),
    (
        edited("bias_term", "bias_trem"),
        "layer 'dense' (InnerProduct): line 11, column 5: 'bias_trem' is not understood",
    ),
    (edited("relu_param", "elu_param"), "'elu_param' is not understood"),
    (edited("lr_mult", "mult"), "'mult' is not understood"),
    (edited("dim: 3", "dim: 3 dims: 2"), "'dims' is not understood"),
    (
        edited('top: "y" relu', 'tops: "y" relu') + layer("ReLU", "x", "z"),
        "'tops' is not understood",
    ),
    (NET + "mean: 3", "line 16, column 1: 'mean' is not understood"),
    (NET + layer("ReLU", "x", "z", "include { phaze: TRAIN }"), "'phaze' is not understood"),
    (NET + layer("Dropout", "x", "z", "phase: TRAIN"), "as in training"),
    (
        NET + layer("Pooling", "x", "z", "pooling_param { kernel_size: 1 pool: AVG }"),
        "takes MAX or AVE",
    ),
    (
        NET + layer("Pooling", "x", "z", "top: 'mask' pooling_param { kernel_size: 1 }"),
        "its top 'mask' is not supported",
    ),
    (
        INPUT
        + layer("Reduction", "x", "s")
        + layer("Filter", "x", "f", "bottom: 's'")
        + layer("ReLU", "f", "z"),
        "the size of its bottom 'f' depends on the data",
    ),
    (NET + layer("ReLU", "w", "z"), "no input or earlier layer writes its bottom 'w'"),
    (NET + layer("ReLU", "x", "y"), "blob 'y' is written twice"),
    (NET + V1_NET, "'layers' is the old syntax"),
    (
        edited("num_output: 2", "num_output: 3"),
        "layer 'dense' (InnerProduct): its blob 0 of weights must be 3x3, but is 2x3",
    ),
    (edited("true", "false"), "has 2 blobs of weights for it, but it takes 1"),
    (edited('"dense"', '"fc"'), "layer 'fc' (InnerProduct): net.caffemodel has no weights"),
    (
        NET + layer("InnerProduct", "x", "dense", "inner_product_param { num_output: 2 }"),
        "the same name",
    ),
    ('net: "train.prototxt" base_lr: 0.01', "no Caffe layers"),
]


@pytest.mark.parametrize(("text", "message"), BAD_TEXTS, ids=[pair[1] for pair in BAD_TEXTS])
def test_bad_text(text: str, message: str, tmp_path: Path) -> None:
    assert message in refusal(save_caffe(tmp_path, text, WEIGHTS)).replace(f"{tmp_path}/", "")


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (b"", "net.caffemodel'; name the caffemodel with --params"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (NET.encode(), "net.caffemodel: this is not a caffemodel"),
        (WEIGHTS + WEIGHTS[:-1], "net.caffemodel: the file is cut short"),
        (stored_layer("dense", blob(W)), "(InnerProduct): it takes more blobs of weights"),
        (stored_layer("dense", blob(W.T.copy()), blob(B)), "must be 2x3, but is 3x2"),
        (stored_layer("dense", blob(W) + field(5, B.tobytes()), blob(B)), "takes 24 bytes"),
        (stored_layer("dense", blob(W) + field(12, b"raw"), blob(B)), "only a fork"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_weights(weights: bytes, message: str, tmp_path: Path) -> None:
    assert message in refusal(save_caffe(tmp_path, NET, weights))


@pytest.mark.parametrize("weights", [WEIGHTS, V1_WEIGHTS], ids=["v2", "v1"])
def test_a_caffemodel_alone_says_what_to_pass(weights: bytes, tmp_path: Path) -> None:
    message = refusal(save_caffe(tmp_path, NET, weights).with_suffix(".caffemodel"))
    assert "prototxt as the model, and this file with --params" in message


def test_unsupported_layers_are_listed_at_once_and_can_be_cut_off(tmp_path: Path) -> None:
    extra = layer("Python", "y", "a") + layer("Python", "a", "b") + layer("HingeLoss", "b", "c")
    model = save_caffe(tmp_path, NET + extra, WEIGHTS)
    message = refusal(model)
    assert "Python, in 'a', 'b'\n  HingeLoss, in 'c'" in message
    assert "deploy.prototxt" in message
    assert_outputs(run(model, "--output", "y", inputs=[X]), [Y])


def cut(data: bytes, rng: random.Random) -> bytes:
    return data[: rng.randrange(len(data))]


def scrambled(data: bytes, rng: random.Random) -> bytes:
    changed = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        changed[rng.randrange(len(data))] = rng.choice([rng.randrange(256), rng.choice(data)])
    return bytes(changed)


@pytest.mark.parametrize("damage", [cut, scrambled])
@pytest.mark.parametrize("suffix", [".prototxt", ".caffemodel"])
def test_damage_never_crashes(
    damage: Callable[[bytes, random.Random], bytes], suffix: str, tmp_path: Path
) -> None:
    """Some damage leaves a valid model, but cutting the weights never does."""
    rng = random.Random(0)
    for text, weights in [(NET, WEIGHTS), (V1_NET, V1_WEIGHTS)] * 30:
        model = save_caffe(tmp_path, text, weights)
        victim = model.with_suffix(suffix)
        victim.write_bytes(damage(victim.read_bytes(), rng))
        status = check_survival("inspect", model)
        assert status == 1 or (damage, suffix) != (cut, ".caffemodel")
