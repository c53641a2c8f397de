"""nnweld_add_model(), in projects of their own that find an installed nnweld."""

import platform
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import ROOT, Model, execute, require_tool
from support.cortex_m import board_flags, run_on_core
from support.installed import build, configure, install, write_project
from support.tools import only_on_x86

FIND = "find_package(nnweld REQUIRED CMAKE_FIND_ROOT_PATH_BOTH)\n"
STRICT = "-DCMAKE_C_FLAGS=-Wall -Wextra -pedantic -Werror"
UNOPTIMIZED = "-DCMAKE_BUILD_TYPE=Plain"  # It has no flags, and so builds sooner.

# PRINT(net, NET, weights) runs a model on an input of 2, and prints its first output.
PRINT = r"""
#include <stdio.h>
#define PRINT(net, NET, weights) do { \
    static unsigned char memory[NET##_MEMORY_BYTES] __attribute__((aligned(64))); \
    net *instance = net##_init(memory, weights); \
    *(float *)net##_input(instance, 0) = 2; \
    net##_run(instance); \
    printf("%d ", (int)*(const float *)net##_output(instance, 0)); \
    net##_close(instance); \
} while (0)
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return install(tmp_path_factory.mktemp("install") / "moved here")


def scaling(factor: float) -> Model:
    m = Model()
    return m.output(m.Mul(m.input("x", [1]), m.constant([factor], np.float32)))


def write_main(path: Path, *names: str) -> None:
    includes = "".join(f'#include "{name}.h"\n' for name in names)
    calls = "".join(f"PRINT({name}, {name.upper()}, NULL);" for name in names)
    path.write_text(f"{includes}{PRINT}int main(void) {{ {calls} return 0; }}\n")


def compiled(printed: str) -> set[str]:
    return set(re.findall(r"Compiling the model (\w+)", printed))


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_build_follows_every_file_of_a_model(prefix: Path, tmp_path: Path, generator) -> None:
    source, out = tmp_path / "my café", tmp_path / "my build"
    write_project(source, FIND + "add_executable(app main.cpp)\nadd_subdirectory(models)", "CXX")
    write_main(source / "main.cpp", "apart", "fixed")
    models = source / "models"
    models.mkdir()
    (models / "CMakeLists.txt").write_text(
        'nnweld_add_model(app "Apart .onnx" TARGET portable)\n'
        'nnweld_add_model(app product.onnx NAME fixed CONST "factor=the factor.npy" O0)\n'
    )
    apart = models / "Apart .onnx"
    scaling(3).save(apart)
    external = {"save_as_external_data": True, "location": "its data", "size_threshold": 0}
    onnx.save(onnx.load(apart), apart, **external)
    m = Model()
    m.output(m.Mul(m.input("x", [1]), m.input("factor", [1]))).save(models / "product.onnx")
    np.save(models / "the factor.npy", np.float32([5]))

    def check(recompiled: set[str], says: str) -> None:
        printed = build(out)
        assert compiled(printed) == recompiled
        assert "main.cpp.o" in printed  # A header's sizes may have changed.
        assert execute(out / "app").stdout == says
        assert not re.search("Compiling|Building|Linking", build(out))

    # Both of these flags mislead the assembler's search for the weights.
    flags = f"{STRICT} -flto '-ffile-prefix-map={tmp_path}=/nowhere'"
    assert "for the target native" in configure(source, out, prefix, "-G", generator, flags)
    check({"apart", "fixed"}, "6 10 ")
    (models / "its data").write_bytes(np.float32([7]).tobytes())
    check({"apart"}, "14 10 ")
    np.save(models / "the factor.npy", np.float32([11]))
    check({"fixed"}, "14 22 ")
    (models / "its data").unlink()
    scaling(4).save(apart)
    check({"apart"}, "8 22 ")


def test_a_model_may_be_built_and_may_outgrow_its_files(prefix: Path, tmp_path: Path) -> None:
    write_project(
        tmp_path,
        FIND
        + """
        add_custom_command(OUTPUT net.onnx DEPENDS ${CMAKE_SOURCE_DIR}/trained.onnx
                           COMMAND cp ${CMAKE_SOURCE_DIR}/trained.onnx net.onnx)
        add_library(models STATIC)
        nnweld_add_model(models ${CMAKE_BINARY_DIR}/net.onnx TARGET portable)
        add_executable(app main.c)
        target_link_libraries(app models)
        """,
    )
    write_main(tmp_path / "main.c", "net")
    out = tmp_path / "build"
    configure(tmp_path, out, prefix, STRICT, "-G", "Unix Makefiles")
    for tables, size, says in [(1, 4, "12 "), (2, 600_000, "23 ")]:
        m = Model()
        x = m.input("x", [1])
        index = m.Cast(x, to=onnx.TensorProto.INT32)
        for table in range(tables):
            values = np.zeros(size, np.float32)
            values[2] = 10 + table
            x = m.Add(x, m.Gather(m.constant(values), index))
        m.output(x).save(tmp_path / "trained.onnx")
        build(out)
        assert len(list(out.rglob("net_weights_*.c"))) == tables
        assert execute(out / "app").stdout == says
    assert compiled(build(out)) == set()


def test_parts_of_the_weights_can_share_a_unit(prefix: Path, tmp_path: Path) -> None:
    m = Model()
    index = m.input("index", np.int32([1]))
    tables = [np.pad(np.float32([i, i]), (0, 600_000)) for i in (1, 2)]
    m.output(m.Sum(*(m.Gather(m.constant(table), index) for table in tables)))
    m.save(tmp_path / "net.onnx")
    options = ["--target", "portable", "--main"]
    execute(prefix / "bin" / "nnweld", "compile", "net.onnx", *options, cwd=tmp_path)
    units = [tmp_path / "units" / f"{index}.c" for index in range(4)]
    [script] = prefix.rglob("units.cmake")
    listed = ";".join(map(str, units))
    execute("cmake", f"-DFOLDER={tmp_path}", "-DNAME=net", f"-DUNITS={listed}", "-P", script)
    assert units[-1].read_text().count("#include") == 2
    np.save(tmp_path / "index.npy", m.feeds[0])
    execute("cc", *units, "-lm", "-o", tmp_path / "program")
    execute("./program", "-o", ".", "index.npy", cwd=tmp_path)
    assert np.load(tmp_path / "output_0.npy").tolist() == [3]


@only_on_x86
def test_keywords_reach_the_command(prefix: Path, tmp_path: Path) -> None:
    write_project(
        tmp_path,
        FIND
        + """
        add_executable(app)
        nnweld_add_model(app 3d.onnx MAIN TARGET x86-64 THREADS 2 WEIGHTS file NO_WINOGRAD
                         DIM rows=40000 OUTPUT first second MAX_MEMORY 9000000)
        file(WRITE ${CMAKE_BINARY_DIR}/weights ${model_3d_WEIGHTS_FILE})
        """,
    )
    m = Model()
    x = m.input("x", [40_000, 4], declared=["rows", 4])
    [first] = m.Mul(x, np.float32(2), outputs=["first"])
    [second] = m.Add(first, np.float32(1), outputs=["second"])
    m.output(m.Neg(second)).save(tmp_path / "3d.onnx")
    np.save(tmp_path / "x.npy", m.feeds[0])
    out = tmp_path / "build"
    configure(
        tmp_path, out, prefix, "-DCMAKE_C_STANDARD=99", "-DCMAKE_C_FLAGS=-Werror", UNOPTIMIZED
    )
    build(out)
    assert list(out.rglob("model_3d_threads.c"))
    weights = (out / "weights").read_text()
    execute(out / "app", "--weights", weights, "-o", ".", "x.npy", cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "output_1.npy"), m.feeds[0] * 2 + 1)


def test_the_most_files_have_a_unit_each(prefix: Path, tmp_path: Path) -> None:
    model = ROOT / "examples" / "firmware" / "digits.tflite"
    calls = [
        f'nnweld_add_model(app "{model}" NAME {name} TARGET {target} THREADS 2 MAIN)'
        for name, target in [("x86", "x86-64"), ("mali", "acl-cl")]
    ]
    write_project(tmp_path, "\n".join([FIND, "add_executable(app)", *calls]), "CXX")
    out = tmp_path / "build"
    configure(tmp_path, out, prefix)
    for name, extension in [("x86", "c"), ("mali", "cpp")]:
        execute("cmake", "--build", out, "--target", f"nnweld-app-{name}")
        folder = out / "nnweld" / "app" / name
        units = [unit.read_text() for unit in folder.glob(f"units/*.{extension}")]
        included = [re.findall(r'#include "../(.*)"', unit) for unit in units]
        assert sorted(filter(None, included)) == sorted(
            [source.name] for source in folder.glob(f"*.{extension}")
        )
        assert all(included) == (name == "x86")


def test_mistakes_are_named(prefix: Path, tmp_path: Path) -> None:
    scaling(3).save(tmp_path / "net.onnx")
    out = tmp_path / "build"
    start = FIND + "add_library(app STATIC)\n"
    for calls, message in [
        (["THREAD 2"], "does not understand 'THREAD 2'. Its keywords are MAIN"),
        (["NAME"], "does not understand 'NAME'"),
        (["NAME a/b"], "'a/b' is not an identifier"),
        (["", ""], "already has a model called net"),
    ]:
        text = "".join(f"nnweld_add_model(app net.onnx {call})\n" for call in calls)
        write_project(tmp_path, start + text)
        assert message in configure(tmp_path, out, prefix, status=1)
    write_project(tmp_path, start + "nnweld_add_model(app net.onnx PARAMS absent.pb DIM n=1)")
    configure(tmp_path, out, prefix)
    assert f"--params={tmp_path}/absent.pb" in build(out, status=1)


def test_a_package_for_another_processor_uses_the_hosts_command(
    prefix: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    foreign = shutil.copytree(prefix, tmp_path / "foreign")
    [package] = foreign.rglob("nnweldConfig.cmake")
    package.write_text(package.read_text().replace(f'"{platform.machine()}"', '"vax"'))
    monkeypatch.setenv("PATH", f"{prefix}/bin", prepend=":")
    write_project(tmp_path, FIND + 'message(STATUS "${nnweld_DIR} uses ${NNWELD_COMMAND}")')
    printed = configure(tmp_path, tmp_path / "build", foreign)
    assert f"{package.parent} uses {prefix}/bin/nnweld" in printed


def toolchain(path: Path, system: str, processor: str, compiler: str, *lines: str) -> Path:
    """With the usual settings that hide what the host has installed."""
    settings = [
        f"CMAKE_SYSTEM_NAME {system}",
        f"CMAKE_SYSTEM_PROCESSOR {processor}",
        f'CMAKE_C_COMPILER "{require_tool(compiler)}"',
        f'CMAKE_FIND_ROOT_PATH "{path.parent}/sysroot"',
        *(f"CMAKE_FIND_ROOT_PATH_MODE_{kind} ONLY" for kind in ("INCLUDE", "LIBRARY", "PACKAGE")),
        *lines,
    ]
    path.write_text("".join(f"set({setting})\n" for setting in settings))
    return path


@only_on_x86
def test_the_example_builds_for_aarch64(prefix: Path, tmp_path: Path) -> None:
    for name in ("cmake", "digits"):
        shutil.copytree(ROOT / "examples" / name, tmp_path / name)
    main = tmp_path / "digits" / "main.c"
    main.write_text(main.read_text().replace("RUNS = 10000", "RUNS = 1"))  # Emulation is slow.
    file = toolchain(
        *(tmp_path / "arm.cmake", "Linux", "aarch64", "aarch64-linux-gnu-gcc"),
        *("CMAKE_EXE_LINKER_FLAGS_INIT -static", "CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64"),
    )
    out = tmp_path / "build"
    printed = configure(
        tmp_path / "cmake", out, prefix, f"-DCMAKE_TOOLCHAIN_FILE={file}", UNOPTIMIZED
    )
    assert "for the target aarch64" in printed
    build(out)
    assert "Predicted: 7," in execute(require_tool("qemu-aarch64"), out / "digits", "7").stdout


@only_on_x86
def test_the_hosts_c_compiler_is_not_taken_for_a_cross_build(
    prefix: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delenv("CC", raising=False)
    write_project(tmp_path, FIND + "add_executable(app)\nnnweld_add_model(app net.onnx)", "CXX")
    compiler = require_tool("aarch64-linux-gnu-g++")
    flags = ["-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_CXX_COMPILER={compiler}"]
    printed = configure(tmp_path, tmp_path / "build", prefix, *flags, status=1)
    assert "set CMAKE_C_COMPILER for this cross build" in printed


def test_a_build_for_bare_metal(prefix: Path, tmp_path: Path) -> None:
    flags = " ".join(map(str, board_flags("cortex-m4")))
    file = toolchain(
        *(tmp_path / "arm.cmake", "Generic", "arm", "arm-none-eabi-gcc"),
        'CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard"',
        "CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY",
        f'CMAKE_EXE_LINKER_FLAGS_INIT "{flags}"',
    )
    scaling(3).save(tmp_path / "net.onnx")
    write_main(tmp_path / "main.c", "net")
    call = "add_executable(app main.c)\nnnweld_add_model(app net.onnx OPTIMIZE memory ${more})"
    # A project that does not widen the search names the package's folder.
    write_project(tmp_path, "find_package(nnweld 0.1 REQUIRED)\n" + call)
    [package] = prefix.rglob("nnweldConfig.cmake")
    out, given = (
        tmp_path / "build",
        [f"-DCMAKE_TOOLCHAIN_FILE={file}", f"-Dnnweld_DIR={package.parent}"],
    )
    assert "for the target cortex-m4" in configure(tmp_path, out, prefix, *given)
    build(out)
    assert run_on_core("cortex-m4", out / "app") == "6 "
    refusal = configure(tmp_path, out, prefix, "-Dmore=TARGET;native", status=1)
    assert "TARGET native is the host" in refusal
