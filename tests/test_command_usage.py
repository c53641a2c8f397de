"""Help, exit statuses and streams."""

import os
import re
import resource
import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, nnweld, save_inputs
from support.samples import small_network
from support.tools import contents

COMMANDS = ["compile", "run", "bench", "inspect", "verify"]
IMAGE_OPTIONS = ["--mean", "--std", "--pixels", "--bgr", "--layout", "--resize"]


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    model = small_network()
    model.save(tmp_path / "m.onnx")
    save_inputs(model.feeds, tmp_path)
    return tmp_path


def listed_options(command: str) -> set[str]:
    return set(re.findall(r"^  (?:-h, )?(-[-\w]+)", nnweld(command, "--help").stdout, re.MULTILINE))


def test_version() -> None:
    result = nnweld("--version")
    assert re.fullmatch(r"nnweld \d+\.\d+\.\d+\n", result.stdout)
    assert result.stderr == ""


@pytest.mark.parametrize("option", ["--help", "-h"])
def test_help_lists_the_commands(option: str) -> None:
    result = nnweld(option)
    assert re.findall(r"^  (\w+) MODEL", result.stdout, re.MULTILINE) == COMMANDS
    assert "native (default), " in result.stdout
    assert result.stderr == ""


def test_help_of_a_command_lists_its_own_options() -> None:
    options = {command: listed_options(command) for command in COMMANDS}
    common = set.intersection(*options.values())
    assert common >= {"--shape", "--dim", "--const", "--output", "--target", "-O0"}
    assert {command: listed - common for command, listed in options.items()} == {
        "compile": {"-o", "--name", "--weights", "--main", "--depfile"},
        "run": {"-o", "--format", "--trace", "--labels", *IMAGE_OPTIONS},
        "bench": {"--seconds", "--profile", "--json", "--trace", *IMAGE_OPTIONS},
        "inspect": {"--seconds", "--profile", "--json", "--html", "--dot"},
        "verify": {
            *("-o", "--name", "--weights", "--main", "--json"),
            *("--expect", "--runner", "--seed", "--tolerance"),
            *IMAGE_OPTIONS,
        },
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_every_option(command: str) -> None:
    manual = (ROOT / "docs" / "commands.md").read_text()
    assert listed_options(command) <= set(re.findall(r"`(-[-\w]+)", manual))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "name a command"),
        ("build m.onnx", "no command 'build'"),
        ("compile", "name a model"),
        ("compile m.onnx extra", "'extra' is one too many"),
        ("compile m.onnx --fast=1", "no option '--fast'"),
        ("compile m.onnx -q", "no option '-q'"),
        ("compile m.onnx -é", "no option '-é'"),
        ("compile m.onnx -o", "-o needs a value: DIR"),
        ("compile m.onnx --name", "--name needs a value: NAME"),
        ("compile m.onnx --name=", "--name takes NAME, not ''"),
        ("compile m.onnx --main=yes", "--main takes no value"),
        ("compile m.onnx --weights flash", "takes embed or file, not 'flash'"),
        ("compile m.onnx --target z80", "--target takes native, "),
        ("compile m.onnx -O3", "-O takes 0, not '3'"),
        ("compile m.onnx --profile", "--profile is not an option of compile"),
        ("compile m.onnx --threads 0", "a count from 1 to 64"),
        ("compile m.onnx --threads 65", "a count from 1 to 64"),
        ("compile m.onnx --optimize size", "takes speed or memory, not 'size'"),
        ("run m.onnx --place Conv", "as in Conv=opencl"),
        ("compile m.onnx --max-memory 64K", "takes a count of bytes"),
        ("run m.onnx --backend gpu", "takes cpu, ref, opencl or auto, not 'gpu'"),
        ("run m.onnx --format pb", "add -o DIR"),
        ("inspect m.onnx --json --dot g.dot", "give one of them"),
        ("inspect m.onnx --const image", "a name and a file"),
        *[
            (f"bench m.onnx --seconds {value}", "a number above 0")
            for value in ["0", "-1", "1s", "nan", "inf"]
        ],
        *[
            (f"inspect m.onnx --shape {value}", "a name and up to 8 sizes")
            for value in [
                "1x3",
                "=1",
                "x=",
                "x=1x",
                "x=-1",
                "x=1.5",
                "x=4294967297",
                "x=1" + ",1" * 8,
            ]
        ],
        *[
            (f"inspect m.onnx --dim {value}", "a name and a size")
            for value in ["4", "=4", "n=", "n=-1", "n=2x2", "n=" + "9" * 30]
        ],
    ],
)
def test_bad_usage(line: str, message: str, folder: Path) -> None:
    before = contents(folder)
    result = nnweld(*line.split(), status=2, cwd=folder)
    assert message in result.stderr
    assert result.stderr.endswith("--help'.\n")
    assert result.stdout == ""
    assert contents(folder) == before


def test_defaults_may_be_spelled_out_in_any_order(folder: Path) -> None:
    line = "--threads 1 inspect --optimize=speed --target native --backend cpu -- -m.onnx"
    (folder / "-m.onnx").symlink_to("m.onnx")
    assert nnweld(*line.split(), cwd=folder).stdout == nnweld("inspect", folder / "m.onnx").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_missing_model(command: str, tmp_path: Path) -> None:
    result = nnweld(command, "absent.onnx", status=1, cwd=tmp_path)
    assert "cannot read 'absent.onnx'" in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert contents(tmp_path) == {}


def test_control_characters_do_not_reach_the_terminal() -> None:
    assert "'a\\x1b[2Jb'" in nnweld("a\x1b[2Jb", status=2).stderr


@pytest.mark.parametrize(
    "line",
    ["--help", "compile m.onnx -o new/out", "run m.onnx input_0.npy", "inspect m.onnx --json"],
)
def test_a_failed_write_to_standard_output_is_an_error(line: str, folder: Path) -> None:
    before = contents(folder)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        result = subprocess.run(
            [PROGRAM, *line.split()], cwd=folder, stdout=pipe, stderr=subprocess.PIPE, text=True
        )
    assert result.returncode == 1
    assert "cannot write to standard output" in result.stderr
    assert contents(folder) == before


@pytest.mark.parametrize(
    "line",
    [
        "compile m.onnx -o out",
        "run m.onnx input_0.npy -o out --output scores --output features",
        "inspect m.onnx --dump-passes out",
    ],
)
def test_running_out_of_room_leaves_the_folder_as_it_was(line: str, folder: Path) -> None:
    nnweld(*line.split(), cwd=folder)
    for path in (folder / "out").iterdir():
        path.write_bytes(path.read_bytes() + b"older")  # Its start says that it is ours.
    before = contents(folder)
    result = subprocess.run(
        [PROGRAM, *line.split()],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert result.returncode == 1
    assert "cannot write 'out/" in result.stderr
    assert result.stdout == ""
    assert contents(folder) == before
