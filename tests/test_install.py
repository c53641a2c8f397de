"""What `make install` leaves, used from another folder after it has been moved."""

import shlex
from pathlib import Path

import pytest
from support import (
    PROGRAM,
    ROOT,
    assert_outputs,
    execute,
    load_outputs,
    nnweld,
    oracle,
    require_tool,
    save_inputs,
)
from support.installed import build, configure, install, write_project
from support.samples import difference
from support.tools import contents

CLIENT = ROOT / "examples" / "library" / "main.c"
CLIENT_SAYS = "input a: [2, 3], 24 bytes\ninput b: [2, 3], 24 bytes\noutput y: [2, 3], 24 bytes\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return install(tmp_path_factory.mktemp("install") / "moved here")


@pytest.fixture
def model(tmp_path: Path) -> Path:
    difference().save(tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def test_no_text_file_names_a_folder_of_the_build(prefix: Path) -> None:
    files = contents(prefix).items()
    texts = {Path(name).name: data.decode() for name, data in files if data and b"\0" not in data}
    assert {"nnweld.pc", "nnweldConfig.cmake", "nnweld.h"} <= texts.keys()
    for folder in (ROOT, PROGRAM.parent, "/opt/elsewhere", "/usr/local"):
        assert [name for name, text in texts.items() if str(folder) in text] == []


def test_the_manuals_are_where_their_readers_look(prefix: Path) -> None:
    for path, arguments in {
        "man/man1/nnweld.1": "man",
        "bash-completion/completions/nnweld": "completion bash",
        "zsh/site-functions/_nnweld": "completion zsh",
        "fish/vendor_completions.d/nnweld.fish": "completion fish",
    }.items():
        assert (prefix / "share" / path).read_text() == nnweld(*arguments.split()).stdout


def test_the_command_compiles_a_model(prefix: Path, model: Path, tmp_path: Path) -> None:
    inputs = save_inputs(difference().feeds, tmp_path)
    execute(prefix / "bin" / "nnweld", "compile", model, "--main", cwd=tmp_path)
    execute(require_tool("cc"), *tmp_path.glob("*.c"), "-lm", "-o", tmp_path / "program")
    execute(tmp_path / "program", "-o", tmp_path, *inputs)
    assert_outputs(load_outputs(tmp_path), oracle(difference()))


@pytest.mark.parametrize(
    ("compiler", "linking"), [("cc -std=c99 -static", "--static"), ("c++ -xc++", "")]
)
def test_pkg_config(prefix: Path, model: Path, compiler: str, linking: str) -> None:
    [library] = prefix.rglob("libnnweld.a")
    ask = ["env", f"PKG_CONFIG_PATH={library.parent}/pkgconfig", require_tool("pkg-config")]
    assert f"nnweld {execute(*ask, '--modversion', 'nnweld').stdout}" == nnweld("--version").stdout
    flags = shlex.split(execute(*ask, *linking.split(), "--cflags", "--libs", "nnweld").stdout)
    program = model.with_name("client")
    execute(*compiler.split(), "-pedantic", "-Wall", "-Werror", CLIENT, *flags, "-o", program)
    search = "" if linking else library.parent
    assert execute("env", f"LD_LIBRARY_PATH={search}", program, model).stdout == CLIENT_SAYS


def test_find_package_gives_both_libraries(prefix: Path, model: Path, tmp_path: Path) -> None:
    write_project(
        tmp_path,
        f"""
        find_package(nnweld 1000 QUIET)
        message(STATUS "too new: ${{nnweld_FOUND}}")
        find_package(nnweld 0.1 REQUIRED)
        find_package(nnweld REQUIRED)
        foreach(library nnweld static)
          add_executable(${{library}} "{CLIENT}")
          target_link_libraries(${{library}} nnweld::${{library}})
        endforeach()
        """,
    )
    assert "too new: 0" in configure(tmp_path, tmp_path / "build", prefix)
    build(tmp_path / "build")
    for name in ("nnweld", "static"):
        program = tmp_path / "build" / name
        assert execute(program, model).stdout == CLIENT_SAYS
        assert (b"libnnweld.so" in program.read_bytes()) == (name == "nnweld")


def test_a_much_later_release_meets_a_request_for_this_one(prefix: Path, tmp_path: Path) -> None:
    [judge] = prefix.rglob("nnweldConfigVersion.cmake")
    version = nnweld("--version").stdout.split()[1]
    (tmp_path / judge.name).write_text(judge.read_text().replace(version, "70.2.0"))
    (tmp_path / "nnweldConfig.cmake").touch()
    script = tmp_path / "find.cmake"
    script.write_text(
        "cmake_minimum_required(VERSION 3.20)\n"
        f'find_package(nnweld 0.1 REQUIRED PATHS "{tmp_path}" NO_DEFAULT_PATH)\n'
        "message(${nnweld_VERSION})\n"
    )
    assert execute("cmake", "-P", script).stderr == "70.2.0\n"
