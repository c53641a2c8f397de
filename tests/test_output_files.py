"""Output is written whole or not at all, and what is not ours is left alone.

strace makes the Nth call of one kind fail, or sends a signal at it, for every N.
"""

import itertools
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

import pytest
from support import PROGRAM, Model, build_generated, execute, nnweld, require_tool, save_inputs
from support.generated import affine, generate
from support.tools import contents, require_building

RENAME, MKDIR = "/^rename", "/^mkdir"
FAULTS = [
    (RENAME, "error=EIO"),
    ("write", "error=ENOSPC"),
    (MKDIR, "error=ENOSPC"),
    (RENAME, "signal=SIGTERM"),
    ("write", "signal=SIGINT"),
    (MKDIR, "signal=SIGHUP"),
]


def restore(folder: Path, state: dict[str, bytes | None]) -> None:
    shutil.rmtree(folder)
    folder.mkdir()
    for name, content in sorted(state.items()):
        (folder / name).mkdir() if content is None else (folder / name).write_bytes(content)


def check_whole_or_nothing(
    folder: Path, command: Sequence[str | Path], calls: str, fault: str
) -> None:
    require_building()
    before = contents(folder)
    execute(*command)
    after, log, failures = contents(folder), folder.parent / "calls", 0
    assert after != before
    for nth in itertools.count(1):
        restore(folder, before)
        injection = [f"--trace={calls}", f"--inject={calls}:{fault}:when={nth}"]
        words = [require_tool("strace"), "-o", log, *injection, *command]
        result = subprocess.run(words, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            assert contents(folder) == after
            if "INJECTED" not in log.read_text():
                break
        elif fault.startswith("signal"):
            assert result.returncode == -signal.Signals[fault.split("=")[1]]
            assert contents(folder) in (before, after)
        else:
            assert (result.returncode, contents(folder)) == (1, before)
            assert "cannot write" in result.stderr
        failures += result.returncode != 0
    assert failures > 0


def three_outputs() -> Model:
    m = Model()
    x = m.input("x", (2,))
    return m.output(m.Neg(x), m.Abs(x), m.Relu(x))


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    """It holds the user's files, some under names that look temporary, and one older output."""
    out = tmp_path / "out"
    (out / ".nnweld-0").mkdir(parents=True)
    for name in ("output_1.npy", "app.c", ".nnweld-0/0.new", ".nnweld-0-1.new", ".nnweld-1-2.old"):
        (out / name).write_text(name)
    return out


@pytest.mark.parametrize(("calls", "fault"), FAULTS)
def test_compile(folder: Path, calls: str, fault: str) -> None:
    """Files are replaced, added and removed, and one goes to a new folder."""
    generate(affine(), folder.parent, "--target=portable", "--weights=file")
    command = (PROGRAM, "compile", three_outputs().save(folder.parent / "new.onnx"), "-o", folder)
    options = ("--name=net", "--target=portable", "--depfile", folder / "a/b/net.d")
    check_whole_or_nothing(folder, (*command, *options), calls, fault)


@pytest.fixture(scope="module", params=["run", "main"])
def runner(request, tmp_path_factory: pytest.TempPathFactory) -> list[str | Path]:
    home, model = tmp_path_factory.mktemp("runner"), three_outputs()
    inputs = save_inputs(model.feeds, home)
    if request.param == "run":
        return [PROGRAM, "run", model.save(home / "model.onnx"), *inputs, "--threads=2"]
    return [build_generated(model, home, "--target=portable", flags=("-std=c99",)), *inputs]


@pytest.mark.parametrize(("calls", "fault"), FAULTS)
def test_outputs(runner: list[str | Path], folder: Path, calls: str, fault: str) -> None:
    for target in [folder / "new/newer"] + [folder] * (calls != MKDIR):
        check_whole_or_nothing(folder, (*runner, "-o", target), calls, fault)


def test_outputs_replace_only_outputs(runner: list[str | Path], folder: Path) -> None:
    (folder / "output_2.npy").mkdir()
    before = contents(folder)
    assert "output_2.npy" in execute(*runner, "-o", folder, status=1).stderr
    assert contents(folder) == before
    (folder / "output_2.npy").rmdir()
    execute(*runner, "-o", folder)
    changed = {name for name, _ in contents(folder).items() ^ before.items()}
    assert changed == {f"output_{index}.npy" for index in range(3)}


@pytest.mark.parametrize("name", ["net.h", "net.c", "net_portable.c", "net.weights"])
@pytest.mark.parametrize("is_link", [False, True])
def test_a_file_of_the_user_is_not_replaced(folder: Path, name: str, is_link: bool) -> None:
    (folder / name).symlink_to("nowhere") if is_link else (folder / name).write_text("Mine.")
    before, model = contents(folder), affine().save(folder.parent / "net.onnx")
    result = nnweld("compile", model, "-o", folder, "--target=portable", "--weights=file", status=1)
    assert f"{name}' is in the way" in result.stderr
    assert contents(folder) == before


def test_a_report_does_not_replace_its_model(tmp_path: Path) -> None:
    model = affine().save(tmp_path / "net.onnx")
    before = contents(tmp_path)
    result = nnweld("inspect", model, "--html", f"{tmp_path}/./net.onnx", status=2)
    assert "is the model itself" in result.stderr
    assert contents(tmp_path) == before


def test_a_name_as_long_as_the_file_system_allows(tmp_path: Path) -> None:
    page = tmp_path / ("n" * 255)
    nnweld("inspect", affine().save(tmp_path / "net.onnx"), "--dot", page)
    assert page.read_text().startswith("digraph")
