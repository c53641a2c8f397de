"""What firmware asks of generated code: sections, shared scratch, no libm, a hook, little stack."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import PROGRAM, ROOT, Model, assert_close, execute, inspect, oracle, require_tool
from support.cortex_m import COMPILER, CORES, measure
from support.generated import (
    WARNINGS,
    affine,
    generate,
    medley,
    quantized_network,
    run_application,
    sources_in,
    start,
)
from support.quantized import I8, I16, Dice
from support.tools import require_building

SOFT_M4 = (COMPILER, "-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=soft")


def build_objects(out: Path, compiler: str, *flags: str) -> list[Path]:
    require_building()
    execute(require_tool(compiler), *WARNINGS, *flags, "-c", *sources_in(out), cwd=out)
    return sorted(out.glob("*.o"))


def test_another_core_is_refused(tmp_path: Path) -> None:
    out = generate(affine(), tmp_path, "--target", "cortex-m55")
    said = execute(require_tool(COMPILER), *SOFT_M4[1:], "-E", out / "net_cortex_m55.c", status=1)
    assert "for the target cortex-m55: build it with -mcpu=cortex-m55" in said.stderr


@pytest.mark.parametrize(
    ("options", "command"),
    [(("--target", "cortex-m4"), SOFT_M4), (("--threads", "2"), ("cc",))],
    ids=["strings", "assembled"],
)
def test_sections(tmp_path: Path, options: tuple[str, ...], command: tuple[str, ...]) -> None:
    out = generate(affine(), tmp_path, *options)
    macros = ('-DNET_CODE_SECTION=".fast"', '-DNET_WEIGHTS_SECTION=".far"')
    listing = execute("readelf", "-SW", *build_objects(out, *command, "-O0", *macros)).stdout
    pattern = r"\] (\S+) +(?:PROG|NO)BITS +\w+ \w+ (\w+) \w+ +(\w*A\w*)"
    sections = [(name, int(size, 16), flags) for name, size, flags in re.findall(pattern, listing)]
    assert {name for name, size, flags in sections if size and "X" in flags} == {".fast"}
    assert not [name for name, size, flags in sections if size and "W" in flags]
    ((size, flags),) = [section[1:] for section in sections if section[0] == ".far"]
    assert flags == "A"
    assert size >= inspect(affine(), *options)["weights_bytes"]


def rearranged(dtype: type) -> Dice:
    m = Dice(dtype)
    x = m.PAD(m.TRANSPOSE(m.data(2, 3, 4), [2, 0, 1]), np.int32([[1, 0], [0, 2], [1, 1]]))
    w = m.weights(3, 5)
    y = m.FULLY_CONNECTED(x, w, m.bias(x, w, 3), out=m.result(8))
    m.output(m.DYNAMIC_UPDATE_SLICE(x, m.input((1, 1, 1), dtype), m.input((3,), np.int32)))
    m.output(m.MUL(y, y, out=m.result(16)), m.MEAN(x, [1], out=m.result()))
    return m


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (quantized_network(), ("--target", "cortex-m4", "--optimize", "memory")),
        (rearranged(I8), ("--target", "portable")),
        (rearranged(I16), ("--target", "cortex-m4")),
    ],
    ids=["int8", "rearranged", "int16"],
)
def test_an_integer_model_needs_three_functions(tmp_path: Path, model: Dice, options) -> None:
    out = generate(model, tmp_path, *options)
    assert not [path.name for path in sources_in(out) if "<math.h>" in path.read_text()]
    listing = execute("arm-none-eabi-nm", "-u", *build_objects(out, *SOFT_M4, "-O2")).stdout
    needed = set(re.findall(r"U (?!net_)(\w+)", listing))
    division = {"__aeabi_ldivmod", "__aeabi_uldivmod"}  # The compiler's own, for 64 bits.
    assert needed - division <= {"memcpy", "memmove", "memset"}


def test_models_share_scratch_and_keep_their_state(tmp_path: Path) -> None:
    m = Model()
    m.Add(m.input("total", [5]), m.Relu(m.input("x", [5])), outputs=["sum"])
    m.output("sum", m.Neg("sum"))
    for name in ("one", "two"):
        out = generate(m, tmp_path, "--state", "sum=total", "--target", "portable", name=name)
    body = """
    static _Alignas(64) char states[2][64], scratch[ONE_SCRATCH_BYTES];
    assert(ONE_STATE_BYTES <= 64 && ONE_STATE_BYTES + ONE_SCRATCH_BYTES == ONE_MEMORY_BYTES);
    assert(!one_init_with_scratch(states, NULL, NULL));
    assert(!one_init_with_scratch(states, scratch + 1, NULL));
    one *first = one_init_with_scratch(states[0], scratch, NULL);
    two *second = two_init_with_scratch(states[1], scratch, NULL);
    for (int run = 0; run < 3; run++) {
        memset(scratch, 0xff, sizeof scratch);
        memcpy(one_input_x(first), (float[5]){1}, ONE_INPUT_X_BYTES);
        assert(one_run(first) == 0);
        printf("%g ", *(const float *)one_output(first, 0));
        memcpy(two_input_x(second), (float[5]){10}, TWO_INPUT_X_BYTES);
        assert(two_run(second) == 0);
        printf("%g ", *(const float *)two_output(second, 0));
    }"""
    printed = run_application(out, body, flags=(*WARNINGS, "-fsanitize=address"))
    assert printed == "-1 -10 -2 -20 -3 -30 "


PRINT_VALUES = r"""
static int open_step = -1;

void watch(const net_step *step, const void *output, int32_t first, int32_t count) {
    assert(open_step == (output ? step->index : -1) && step->index < NET_STEP_COUNT);
    open_step = output ? -1 : step->index;
    if (count == 0 || !strstr(step->nodes, "watched"))
        return;
    assert(strcmp(step->dtype, "float32") == 0 && step->rank == 4 && step->shape[3] == 16);
    printf("%d", (int)first);
    for (int32_t i = 0; i < count; i++)
        printf(" %.9g", ((const float *)output)[i]);
    printf("\n");
}
"""


@pytest.mark.parametrize("goal", ["speed", "memory"])
def test_the_hook_sees_an_inner_tensor(tmp_path: Path, goal: str) -> None:
    m = Model()
    x = m.input("x", (1, 2, 24, 8))
    inner = m.Conv(x, m.weight(16, 2, 3, 3), name="watched")
    m.output(m.Conv(inner, m.weight(1, 16, 3, 3)))
    out = generate(m, tmp_path, "--optimize", goal, "--target", "portable")
    values = ", ".join(float(value).hex() for value in m.feeds[0].flat)
    body = f"""{start()}
    memcpy(net_input_x(the_net), (float[]){{{values}}}, NET_INPUT_X_BYTES);
    assert(net_run(the_net) == 0 && open_step == -1);"""
    flags = (*WARNINGS, "-DNET_HOOK=watch")
    lines = run_application(out, body, flags=flags, before=PRINT_VALUES).splitlines()
    assert (len(lines) > 1) == (goal == "memory")
    seen: list[str] = []
    for first, *numbers in map(str.split, lines):
        assert int(first) == len(seen)
        seen += numbers
    want = oracle(m.output(inner))[-1]
    assert_close(np.array(seen, np.float32), want.transpose(0, 2, 3, 1).ravel())


@pytest.mark.parametrize("build", [medley, quantized_network])
def test_frames_are_small_under_optimize_memory(tmp_path: Path, build) -> None:
    out = generate(build(), tmp_path, "--optimize", "memory")
    build_objects(out, "cc", "-O2", "-Wvla", "-Wstack-usage=2048")


@pytest.mark.parametrize("target", ["portable", *CORES])
@pytest.mark.parametrize("columns", [1, 2, 10])
def test_packing_hardly_grows_the_weights(target: str, columns: int) -> None:
    m = Model()
    m.output(m.MatMul(m.input("x", (1, 1000)), m.weight(1000, columns)))
    assert inspect(m, "--target", target)["weights_bytes"] <= 4000 * columns + 128


@pytest.mark.parametrize(
    ("core", "most_instructions"), [("cortex-m4", 210e3), ("cortex-m55", 130e3)]
)
def test_instructions_and_stack_of_the_float_digits(core: str, most_instructions: int) -> None:
    model, image = ROOT / "examples" / "digits" / "digits.onnx", np.eye(8, dtype=np.float32)
    inputs = [image[None, None]]
    run = measure(model, core, "--optimize", "memory", inputs=inputs)
    assert_close(run.outputs[0], oracle(model, inputs)[0])
    assert run.instructions <= most_instructions
    assert 0 < run.stack_bytes <= 2200


@pytest.mark.parametrize("core", CORES)
def test_the_example_reads_digits(tmp_path: Path, core: str) -> None:
    require_tool(COMPILER)
    require_tool("qemu-system-arm")
    shutil.copy(PROGRAM, tmp_path / "nnweld")
    make = ("make", "--silent", "--old-file=all", "firmware", f"CORE={core}", f"BUILD={tmp_path}")
    printed = execute(*make, cwd=ROOT).stdout
    assert "Read:    0 1 2 3 4 5 6 7 8 9\n" in printed
    assert re.search(r"\n +[1-9]\d+  \w*softmax", printed)
