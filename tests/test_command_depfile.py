"""compile --depfile, as Make reads it."""

import os
from pathlib import Path

import numpy as np
import pytest
from support import Model, execute, nnweld, require_tool
from support.caffe import CaffeNet
from support.caffe2 import Net


def save_onnx(folder: Path) -> Path:
    m = Model()
    return m.output(m.Relu(m.input("x0", [1, 4]))).save(folder / "m.onnx")


def save_caffe(folder: Path) -> Path:
    net = CaffeNet()
    net.layer("InnerProduct", net.input([1, 4]), param="num_output: 2", weights=[[2, 4], [2]])
    return net.save(folder)


def save_caffe2(folder: Path) -> Path:
    net = Net()
    net.Add("x0", np.ones((1, 4), np.float32))
    return net.save(folder)


@pytest.mark.parametrize(("save", "count"), [(save_onnx, 1), (save_caffe, 2), (save_caffe2, 2)])
def test_make_notices_each_file_that_changes_or_goes(tmp_path: Path, save, count: int) -> None:
    folder = tmp_path / "a $b #c: é"
    folder.mkdir()
    model = save(folder)
    files = list(folder.iterdir())
    assert len(files) == count
    options = ["-o", "out", "--name", "net", "--shape", "x0=1x4", "--depfile", "net.d"]
    nnweld("compile", model, *options, cwd=tmp_path)
    (tmp_path / "Makefile").write_text("out/net.h: ; compile\ninclude net.d\n")

    def ask(stale: bool) -> None:
        execute(require_tool("make"), "--question", cwd=tmp_path, status=int(stale))

    for file in files:
        ask(stale=False)
        os.utime(file, (0, (tmp_path / "out" / "net.h").stat().st_mtime + 1))
        ask(stale=True)
        file.unlink()
        ask(stale=True)
        file.touch()
        os.utime(file, (0, 1))


@pytest.mark.parametrize("name", ["a\nb", "a\\b", "a;b"])
def test_a_path_that_make_would_misread_is_refused(tmp_path: Path, name: str) -> None:
    model = save_onnx(tmp_path).rename(tmp_path / name)
    result = nnweld("compile", model, "--depfile", "net.d", cwd=tmp_path, status=1)
    assert "--depfile cannot spell the path" in result.stderr
    assert list(tmp_path.iterdir()) == [model]
