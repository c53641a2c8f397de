"""Names in generated code: the model's stay text, and --name collides with nothing."""

import re
from pathlib import Path

import pytest
from support.compare import assert_outputs
from support.generated import (
    WARNINGS,
    affine,
    generate,
    run_application,
    sources_in,
    start,
)
from support.model import Model
from support.oracle import oracle
from support.program import nnweld, run_generated
from support.tools import contents, execute, require_tool

AWKWARD = [
    "a*/b",
    "a/*b",
    "/*/",
    "line\nbreak\r",
    "ends in\\",
    'say "hi"',
    "what??/",
    "???)",
    "\u202eleft\u2066",
    "größe",
    "画像",
    "音声",
    "%s%n $ @",
    "nw_model NW_FN_COS",
    "_",
    "9lives",
    "é" * 3000,
]


def model_with_names(names: list[str]) -> Model:
    m = Model()
    for name in names:
        m.output(*m.Neg(m.input(name, (2,)), name=name, outputs=[f"{name}'"]))
    return m


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_awkward_names_stay_text(cc: str) -> None:
    model = model_with_names(AWKWARD)
    flags = ("-std=c99", "-pedantic-errors", *WARNINGS)
    assert_outputs(run_generated(model, "--target", "portable", cc=cc, flags=flags), oracle(model))


def test_awkward_names_become_plain_ascii(tmp_path: Path) -> None:
    files = contents(generate(model_with_names(AWKWARD), tmp_path, "--target=portable", "--main"))
    assert all(re.fullmatch(rb"[ -~\n]*", content) for content in files.values())
    assert b"/* %s%n $ @ */" in files["net_portable.c"]
    assert b"case NW_FN_COS" not in files["net_portable.c"]
    assert b'"nw_model NW_FN_COS"' in files["net_main.c"]


def test_similar_names_stay_distinct_and_exact_ones_are_kept(tmp_path: Path) -> None:
    names = ["a.b", "a_b", "A_B", "a_b_0", "a_b_shape", "count"]
    identifiers = ["a_b_1", "a_b", "A_B_2", "a_b_0", "a_b_shape", "count"]
    checks = "".join(
        f"assert(net_input_{identifier}(the_net) == net_input(the_net, {index}));"
        f'printf("%d", NET_INPUT_{identifier.upper()}_INDEX);'
        for index, identifier in enumerate(identifiers)
    )
    out = generate(model_with_names(names), tmp_path)
    assert run_application(out, start() + checks) == "012345"


@pytest.mark.parametrize(
    "name",
    [
        *["", "2fast", "main", "class", "nw_steps", "NW_FAILED", "math", "immintrin", "sem"],
        *["tanhf", "size_t", "FILE", "NULL", "EOF", "ERANGE", "M_PI", "INT8_MAX"],
    ],
)
def test_an_unusable_name_is_refused(tmp_path: Path, name: str) -> None:
    model = affine().save(tmp_path / "model.onnx")
    result = nnweld("compile", model, "-o", tmp_path / "out", "--name", name, status=2)
    assert "--name" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "name",
    [
        "instance",
        "memory",
        "weights",
        "header",
        "status",
        "options",
        "path",
        "i",
        "VAD",
        "Encoder",
        "read",
    ],
)
def test_a_name_that_generated_code_also_uses_is_fine(tmp_path: Path, name: str) -> None:
    out = generate(affine(), tmp_path, "--target", "portable", "--main", name=name)
    flags = (*WARNINGS, "-fsyntax-only", "-I", out)
    execute(require_tool("cc"), *flags, *sources_in(out))
    execute(require_tool("c++"), *flags, "-x", "c++", out / f"{name}.h")
