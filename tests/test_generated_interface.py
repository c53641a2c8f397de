"""The header, as applications in C and C++ use it."""

from pathlib import Path

import numpy as np
import pytest
from support.compare import assert_close
from support.generated import (
    WARNINGS,
    affine,
    generate,
    run_affine,
    run_application,
    sources_in,
    start,
    write_application,
)
from support.model import Model
from support.oracle import oracle
from support.program import inspect
from support.tools import execute, require_target, require_tool


def assert_prints(printed: str, *models: Model) -> None:
    want = np.concatenate([oracle(model)[0].ravel() for model in models])
    assert_close(np.array(printed.split(), np.float32), want)


def test_macros_and_accessors(tmp_path: Path) -> None:
    model = affine()
    body = f"""{start()}
    const int shape[NET_OUTPUT_PROBABILITIES_RANK] = NET_OUTPUT_PROBABILITIES_SHAPE;
    assert(sizeof shape == 2 * sizeof(int) && shape[0] == 2 && shape[1] == 5);
    assert(NET_INPUT_COUNT == 1 && NET_OUTPUT_COUNT == 1);
    assert(NET_INPUT_IMAGE_ELEMENTS == 6 && NET_INPUT_IMAGE_BYTES == 24);
    assert(strcmp(NET_INPUT_IMAGE_DTYPE, "float32") == 0);
    assert(NET_MEMORY_BYTES == {inspect(model)["memory_bytes"]} && NET_MEMORY_ALIGN <= 64);

    NET_INPUT_IMAGE_TYPE *image = net_input_image(the_net);
    assert(image == net_input(the_net, NET_INPUT_IMAGE_INDEX));
    assert(net_output_probabilities(the_net) == net_output(the_net, 0));
    assert(!net_input(the_net, 1) && !net_input(the_net, -1) && !net_output(the_net, 1));
    {run_affine("net", model)}

    float before[6], first[10];
    memcpy(before, image, sizeof before);
    memcpy(first, net_output(the_net, 0), sizeof first);
    net_reset(the_net);
    assert(net_run(the_net) == 0);
    assert(memcmp(before, image, sizeof before) == 0);
    assert(memcmp(first, net_output(the_net, 0), sizeof first) == 0);
    net_close(the_net);

    assert(!net_init(NULL, NULL));
    assert(!net_init(memory_of_net.bytes + NET_MEMORY_ALIGN / 2, NULL));
    assert(!net_init(&memory_of_net, "these weights are not the embedded ones"));
    """
    assert_prints(run_application(generate(model, tmp_path), body), model)


def test_init_checks_every_byte_of_the_weights_header(tmp_path: Path) -> None:
    body = """
    void *memory = aligned_alloc(NET_MEMORY_ALIGN, NET_MEMORY_BYTES + NET_MEMORY_ALIGN);
    char *weights = malloc(NET_WEIGHTS_BYTES + 1);
    assert(fread(weights, 1, NET_WEIGHTS_BYTES + 1, fopen("net.weights", "rb")) ==
           NET_WEIGHTS_BYTES);
    assert(net_init(memory, weights) && !net_init(memory, NULL));
    for (int i = 0; i < 64; i++) {
        weights[i] ^= 1;
        assert(!net_init(memory, weights));
        weights[i] ^= 1;
    }
    assert(!net_init(memory, memmove(weights + 1, weights, NET_WEIGHTS_BYTES)));
    puts("refused");
    """
    assert run_application(generate(affine(), tmp_path, "--weights", "file"), body) == "refused\n"


def test_mapped_weights_need_only_their_stated_alignment(tmp_path: Path) -> None:
    model = affine()
    body = f"""
    static _Alignas(64) char memory[NET_MEMORY_BYTES], block[NET_WEIGHTS_BYTES + 64];
    char *weights = block + NET_WEIGHTS_ALIGN;
    assert(fread(weights, NET_WEIGHTS_BYTES, 1, fopen("net.weights", "rb")) == 1);
    net *the_net = net_init(memory, weights);
    {run_affine("net", model)}
    """
    assert_prints(run_application(generate(model, tmp_path, "--weights", "file"), body), model)


def test_an_index_out_of_range_fails_that_run_alone(tmp_path: Path) -> None:
    m = Model()
    m.output(m.Neg(m.Gather(m.constant([1.0, 2.0, 3.0]), m.input("at", (1,), np.int64))))
    body = f"""{start()}
    *net_input_at(the_net) = 3;
    assert(net_run(the_net) == NET_INDEX_OUT_OF_RANGE);
    *net_input_at(the_net) = 2;
    assert(net_run(the_net) == 0);
    printf("%g", *(const float *)net_output(the_net, 0));
    """
    assert run_application(generate(m, tmp_path), body) == "-3"


@pytest.mark.parametrize("target", ["portable", "native"])
def test_several_models_link_into_one_program(tmp_path: Path, target: str) -> None:
    models = {"net": affine(1), "net_v2": affine(2)}
    for name, model in models.items():
        out = generate(model, tmp_path, "--target", target, name=name)
    body = "".join([*map(start, models), *map(run_affine, models, models.values())])
    assert_prints(run_application(out, body, flags=("-flto", *WARNINGS)), *models.values())


@pytest.mark.parametrize(
    ("cc", "archiver", "cxx"), [("gcc", "gcc-ar", "g++"), ("clang", "llvm-ar", "clang++")]
)
def test_cxx_links_with_an_archive_under_lto(
    tmp_path: Path, cc: str, archiver: str, cxx: str
) -> None:
    require_target("x86-64")
    model = affine()
    out = generate(model, tmp_path)
    flags = ("-flto", *WARNINGS)
    execute(require_tool(cc), *flags, "-c", *sources_in(out), cwd=tmp_path)
    execute(require_tool(archiver), "rcs", tmp_path / "net.a", *tmp_path.glob("*.o"))
    application = write_application(out, start() + run_affine("net", model), ".cpp")
    execute(require_tool(cxx), *flags, "-std=c++17", "-I", out, application, "net.a", cwd=tmp_path)
    assert_prints(execute(tmp_path / "a.out").stdout, model)
