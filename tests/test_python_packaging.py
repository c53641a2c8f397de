"""Each way to install the Python package, used from another folder once the checkout is gone."""

import os
import shutil
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

import pytest
from support import (
    PROGRAM,
    ROOT,
    assert_outputs,
    execute,
    load_outputs,
    oracle,
    require_tool,
    save_inputs,
)
from support.installed import build, write_project
from support.samples import small_network
from support.tools import builds_code

pytestmark = builds_code

PIP = ["-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]

APPLICATION = """
import sys, numpy, nnweld
assert nnweld.__file__.startswith(sys.prefix), nnweld.__file__
assert not {"onnx", "onnxruntime", "tensorflow"} & set(sys.modules)
image = numpy.load(sys.argv[1])
numpy.save("output_0.npy", *nnweld.load("net.onnx").run(image))
"""


@pytest.fixture
def checkout(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """A copy of the files that git does not ignore. For speed, its builds share -O0 objects."""
    for name, value in {
        "SKBUILD_CMAKE_BUILD_TYPE": "Debug",
        "SKBUILD_CMAKE_DEFINE": "CMAKE_C_FLAGS_DEBUG=-O0",
        "SKBUILD_BUILD_DIR": "build",
        "CMAKE_C_COMPILER_LAUNCHER": require_tool("ccache"),
        "CCACHE_DIR": str(PROGRAM.with_name("wheel-objects")),
        "CCACHE_BASEDIR": tempfile.gettempdir(),
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    copy, git = tmp_path / "checkout", require_tool("git")
    listed = execute(git, "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).stdout
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    return copy


def install(what: str | Path, home: Path) -> None:
    """Into a new environment. It borrows NumPy and the build's tools, so it needs no network."""
    venv.create(home, symlinks=True)
    [packages] = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    execute(home / "bin" / "python", *PIP, "install", "--no-index", "--no-build-isolation", what)


def use(home: Path, folder: Path) -> None:
    folder.mkdir()
    m, python, command = small_network(), home / "bin" / "python", home / "bin" / "nnweld"
    m.save(folder / "net.onnx")
    [image] = save_inputs(m.feeds, folder)
    execute(python, "-c", APPLICATION, image, cwd=folder)
    assert_outputs(load_outputs(folder), oracle(m))

    execute(command, "compile", "net.onnx", "--main", "--target", "portable", cwd=folder)
    execute(require_tool("cc"), *folder.glob("*.c"), "-lm", "-o", folder / "program")
    execute(folder / "program", "-o", folder / "results", image)
    assert_outputs(load_outputs(folder / "results"), oracle(m))

    version = execute(PROGRAM, "--version").stdout
    assert execute(python, "-m", "nnweld", "--version", cwd=folder).stdout == version
    assert list(home.glob(f"lib/*/site-packages/nnweld-{version.split()[1]}.dist-info"))


def use_from_cmake(home: Path, folder: Path) -> None:
    """As in an activated environment, the PATH alone leads to the package."""
    calls = "add_executable(app)\nnnweld_add_model(app net.onnx MAIN TARGET portable)"
    write_project(folder, f"find_package(nnweld 0.1 REQUIRED)\n{calls}")
    cmake = ["env", f"PATH={home}/bin:{os.environ['PATH']}", require_tool("cmake")]
    execute(*cmake, "-B", "build", "-DCMAKE_BUILD_TYPE=Plain", cwd=folder)
    assert f"nnweld_DIR:PATH={home}/" in (folder / "build" / "CMakeCache.txt").read_text()
    build(folder / "build")
    execute("build/app", "-o", "built", "input_0.npy", cwd=folder)
    assert_outputs(load_outputs(folder / "built"), oracle(small_network()))


def test_the_wheel_of_the_sdist(checkout: Path, tmp_path: Path) -> None:
    execute(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path / "dist", checkout)
    shutil.rmtree(checkout)
    [wheel] = (tmp_path / "dist").glob("nnweld-*-py3-none-*.whl")
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    names = {name for name in names if not name.endswith(".py") and "/data/share/" not in name}
    assert {name.split("/", 1)[1] for name in names} == {
        "libnnweld.so.1",
        "nnweld",
        "py.typed",
        "scripts/nnweld",
    }
    install(wheel, tmp_path / "home")
    use(tmp_path / "home", tmp_path / "work")
    use_from_cmake(tmp_path / "home", tmp_path / "work")
    assert (tmp_path / "home" / "share" / "man" / "man1" / "nnweld.1").exists()


def test_a_git_url(checkout: Path, tmp_path: Path) -> None:
    git = [require_tool("git"), "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]):
        execute(*git, *words, cwd=checkout)
    install(f"git+{checkout.as_uri()}", tmp_path / "home")
    shutil.rmtree(checkout)
    use(tmp_path / "home", tmp_path / "work")
