"""The manual's commands work, and what it points at exists. support/manual.py has the notation."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support import PROGRAM, ROOT, Model, execute, oracle, require_tool
from support.caffe import CaffeNet
from support.caffe2 import Net
from support.installed import install
from support.manual import FENCED, PAGES, anchors_of, blocks_of, prose_of, script_of
from support.opencl import require_device
from support.tflite import TfliteModel

# The bin folder of an environment with PyTorch. With it, no block gets a stand-in.
TORCH_BIN = os.environ.get("NNWELD_TORCH_BIN")

OPTIONAL_TOOLS = re.compile(r"\b([-\w]+-gcc|qemu-\w+|clang|dot|pkg-config|patch) ")

APP = """
#include "net.h"
static _Alignas(NET_MEMORY_ALIGN) char memory[NET_MEMORY_BYTES];
int main(void) { return net_run(net_init(memory, 0)); }
"""


def on_pages(pages: list[Path]) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return install(tmp_path_factory.mktemp("manual") / "prefix")


def furnish_other_formats(folder: Path) -> None:
    np.save(folder / "image", np.zeros((1, 3, 4, 4), np.float32))
    caffe = CaffeNet()
    caffe.layer("ReLU", caffe.input([1, 3, 4, 4]))
    saved = caffe.save(folder)
    saved.with_suffix(".caffemodel").rename(folder / "trained.caffemodel")
    saved.rename(folder / "deploy.prototxt")

    caffe2 = Net()
    caffe2.Relu("data")
    shutil.copy(caffe2.save(folder), folder / "deploy.pb")
    shutil.copy(folder / "init_net.pb", folder / "weights.pb")

    shutil.copy(ROOT / "examples" / "firmware" / "digits.tflite", folder / "kws.tflite")
    circle = TfliteModel(circle=True)
    circle.output(circle.RELU(circle.input([1, 32])))
    (folder / "package" / "metadata").mkdir(parents=True)
    (folder / "package" / "metadata" / "MANIFEST").write_text('{"models": ["model.circle"]}')
    shutil.copy(circle.save(folder / "model.circle"), folder / "package")


def furnish(folder: Path) -> None:
    """A built checkout, with the files that the pages take for the reader's own."""
    for name in ("examples", "include", "tests/rigs"):
        shutil.copytree(ROOT / name, folder / name)
    (folder / "build").mkdir()
    for name in ("nnweld", "libnnweld.a"):
        (folder / "build" / name).symlink_to(PROGRAM.with_name(name))
    m = Model()
    x = m.input("image", [1, 32])
    m.output(*m.Softmax(x, outputs=["scores"]), *m.Neg(x, outputs=["boxes"]))
    m.save(folder / "model.onnx")
    for name, array in zip(("input", "scores", "boxes"), [*m.feeds, *oracle(m)], strict=True):
        np.save(folder / name, array)
    (folder / "app.c").write_text(APP)
    furnish_other_formats(folder)


@on_pages([page for page in PAGES if script_of(blocks_of(page))])
def test_a_reader_can_follow_the_page(page: Path, prefix: Path, tmp_path: Path) -> None:
    furnish(tmp_path)
    blocks = blocks_of(page, stand_ins=not TORCH_BIN)
    script = script_of(blocks)
    for tool in OPTIONAL_TOOLS.findall(script):
        require_tool(tool)
    if "--backend opencl" in script:
        require_device()
    if edits_sources := any(block.language == "diff" for block in blocks):
        shutil.copytree(ROOT / "src", tmp_path / "src")
    [library] = prefix.rglob("libnnweld.a")
    environment = {
        "HOME": tmp_path,
        "PATH": f"{prefix}/bin:{TORCH_BIN or Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": f"{ROOT}/tests:{PROGRAM.parent}/python",
        # For speed: `verify` builds unoptimized, and PoCL keeps the kernels of the other tests.
        "CFLAGS": "-O0",
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"),
        # What a prefix such as /usr/local has by default.
        "CPATH": prefix / "include",
        "LIBRARY_PATH": library.parent,
        "LD_LIBRARY_PATH": library.parent,
        "PKG_CONFIG_PATH": library.parent / "pkgconfig",
    }
    settings = (f"{name}={value}" for name, value in environment.items())
    execute("env", *settings, "bash", "-euxo", "pipefail", "-c", script, cwd=tmp_path)
    if edits_sources:
        named = set(re.findall(r"(?:\+\+\+ b/|file=)(src/\S+\.c)\n", page.read_text()))
        flags = ["-Wall", "-Wextra", "-Werror", "-Iinclude", "-Isrc", "-fsyntax-only"]
        execute(require_tool("cc"), *flags, *named, cwd=tmp_path)


@on_pages(PAGES)
def test_no_block_escapes_for_lack_of_a_language(page: Path) -> None:
    assert [found[0] for found in FENCED.finditer(page.read_text()) if not found["language"]] == []
    assert "```" not in prose_of(page)
    assert not re.search("<!-- (not run|stand-in)", prose_of(page))


@on_pages(PAGES)
def test_links_lead_somewhere(page: Path) -> None:
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


@pytest.fixture(scope="module")
def sources() -> list[str]:
    folders = ("bench", "cli", "cmake", "docs", "examples", "include", "python", "src", "tests")
    paths = [path for name in folders for path in (ROOT / name, *(ROOT / name).rglob("*"))]
    return [f"/{path.relative_to(ROOT)}" for path in paths]


@on_pages(PAGES)
def test_named_sources_exist(page: Path, sources: list[str]) -> None:
    """A path counts if it starts with a folder of ours. It may leave out the folders above that."""
    folders = {name for path in sources for name in path.split("/")[1:-1]} - {"include"}
    missing = []
    for path, first in re.findall(r"`(([-\w]+)/[-\w./*]*)`", prose_of(page)):
        ending = re.compile("/" + re.escape(path.rstrip("/")).replace(r"\*", "[^/]*") + "$")
        if first in folders and not any(ending.search(source) for source in sources):
            missing.append(path)
    assert missing == []


def test_every_page_of_docs_is_in_the_readme() -> None:
    readme = (ROOT / "README.md").read_text()
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name}" not in readme
    ] == []
