"""Which files `compile` leaves in its folder, and the weights among them."""

import os
import struct
from pathlib import Path

import pytest
from support.compare import assert_outputs
from support.generated import affine, contents, generate, medley, run_application, start
from support.model import Model
from support.oracle import oracle
from support.program import build_generated, load_outputs, nnweld, save_inputs
from support.tools import execute, require_target


def heavy() -> Model:
    """Its weights are too many for one file of strings."""
    m = Model()
    x = m.MatMul(m.input("x", (1, 700)), m.weight(700, 800))
    return m.output(m.MatMul(m.Relu(x), m.weight(800, 700)))


def test_the_same_model_gives_the_same_bytes_with_no_path(tmp_path: Path) -> None:
    results = []
    for folder in (tmp_path / "one", tmp_path / "another"):
        folder.mkdir()
        results.append(contents(generate(medley(), folder, "--target", "x86-64", "--main")))
    assert results[0] == results[1]
    assert not any(tmp_path.name.encode() in content for content in results[0].values())


def test_no_comment_for_a_tool_is_copied(tmp_path: Path) -> None:
    for content in contents(generate(medley(), tmp_path, "--target", "portable")).values():
        assert b"NOLINT" not in content
        assert b"clang-format" not in content


def test_compiling_again_removes_its_own_stale_files_and_no_others(tmp_path: Path) -> None:
    out = generate(affine(), tmp_path, "--target", "x86-64", "--main", name="net_v2")
    generate(affine(), tmp_path, "--target", "portable", name="net_weights_2")
    (out / "net_avx512.c").write_text("/* The user's. */\n")
    others = contents(out)
    for model, options, files in [
        (heavy(), "--target portable --main", "_portable.c _main.c _weights_0.c _weights_1.c"),
        (affine(), "--target avx2", "_avx2.c _weights_0.c _weights_0.c.bin"),
        (affine(), "--target portable --weights file", "_portable.c .weights"),
        (affine(), "--target portable", "_portable.c _weights_0.c"),
    ]:
        now = contents(generate(model, tmp_path, *options.split()))
        assert others.items() <= now.items()
        assert now.keys() - others.keys() == {f"net{end}" for end in [".h", ".c", *files.split()]}


def test_a_file_of_another_model_is_not_replaced(tmp_path: Path) -> None:
    out = generate(affine(), tmp_path, name="net_main")
    before = contents(out)
    arguments = (tmp_path / "model.onnx", "-o", out, "--name", "net", "--main")
    assert "belongs to another model" in nnweld("compile", *arguments, status=1).stderr
    assert contents(out) == before


def test_a_pipe_in_the_folder_is_left_alone(tmp_path: Path) -> None:
    pipe = generate(affine(), tmp_path) / "net.weights"
    os.mkfifo(pipe)
    generate(affine(), tmp_path)
    assert pipe.is_fifo()


def test_weights_split_over_files(tmp_path: Path) -> None:
    model = heavy()
    program = build_generated(model, tmp_path, "--target", "portable", cc="tcc", flags=())
    assert len(list(tmp_path.glob("src/*_weights_*.c"))) == 2
    execute(program, "-o", tmp_path, *save_inputs(model.feeds, tmp_path))
    assert_outputs(load_outputs(tmp_path), oracle(model))


def test_the_format_of_the_weights_file(tmp_path: Path) -> None:
    m = Model()
    m.output(m.Gather(m.constant([1.5, 2.5, 3.5]), m.input("at", (1,), "int64")))
    content = (generate(m, tmp_path, "--weights", "file") / "net.weights").read_bytes()
    magic, version, size, _, rest, *values = struct.unpack_from("<8s3Q32s3f", content)
    assert (magic, version, size, rest) == (b"\x89nnweld\n", 1, len(content), bytes(32))
    assert values == [1.5, 2.5, 3.5]


def test_the_hash_covers_the_plan(tmp_path: Path) -> None:
    files = []
    for op in ("Sin", "Cos"):
        m = Model()
        m.output(m.node(op, m.MatMul(m.input("x", (2, 3)), m.weight(3, 5))))
        files.append(contents(generate(m, tmp_path, "--weights", "file"))["net.weights"])
    assert files[0][64:] == files[1][64:]
    assert files[0][:64] != files[1][:64]


def test_new_weights_change_the_source_that_embeds_them(tmp_path: Path) -> None:
    first, second = (contents(generate(affine(n), tmp_path, "--target", "avx2")) for n in (1, 2))
    assert first["net_weights_0.c"] != second["net_weights_0.c"]


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_embedded_weights_are_found_through_an_awkward_path(tmp_path: Path, cc: str) -> None:
    require_target("x86-64")
    folder = tmp_path / 'it\'s "déjà vu", 100% \\ #1;'
    folder.mkdir()
    assert run_application(generate(affine(), folder), start() + 'puts("in");', cc) == "in\n"


def test_a_macro_leads_to_the_weights_where_the_path_is_mapped(tmp_path: Path) -> None:
    require_target("x86-64")
    out = generate(affine(), tmp_path)
    flags = (f"-ffile-prefix-map={out}=/elsewhere", f'-DNET_WEIGHTS_SOURCE="{out}/net_weights_0.c"')
    assert run_application(out, start() + 'puts("in");', flags=flags) == "in\n"


def test_cut_embedded_weights_are_refused(tmp_path: Path) -> None:
    require_target("x86-64")
    out = generate(affine(), tmp_path)
    weights = out / "net_weights_0.c.bin"
    weights.write_bytes(weights.read_bytes()[:-1])
    body = """static _Alignas(64) char memory[NET_MEMORY_BYTES];
    puts(net_init(memory, NULL) ? "taken" : "refused");"""
    assert run_application(out, body) == "refused\n"


def test_other_targets_and_options_give_another_header(tmp_path: Path) -> None:
    """net_init compares it, so none of these files passes for another."""
    options = ["", "--target=portable", "--target=aarch64", "--optimize=memory", "-O0"]
    headers = {
        contents(generate(medley(), tmp_path, "--weights=file", *one.split()))["net.weights"][:64]
        for one in options
    }
    assert len(headers) == len(options)
