"""A mistyped name suggests the nearest."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import Model, nnweld


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("complie m.onnx", "compile"),
        ("rnu m.onnx", "run"),
        ("run m.onnx --lables x", "--labels"),
        ("run m.onnx --thread 2", "--threads"),
        ("run m.onnx --thread=2", "--threads"),
        ("run m.onnx --thread", "--threads"),
        ("run m.onnx -threads 2", "--threads"),
        ("run m.onnx --thred 2", "--threads"),
        ("run m.onnx --max_memory 2", "--max-memory"),
        ("compile m.onnx --opt speed", "--optimize"),
        ("compile m.onnx --target cortex_m55", "cortex-m55"),
        ("compile m.onnx --target AVX2", "avx2"),
        ("run m.onnx --backend opencv", "opencl"),
        ("run m.onnx --format npz", "npy"),
        ("run m.onnx --place Relu=rf", "ref"),
        ("run m.onnx --place Relu=opencv", "opencl"),
        ("operators tflight", None),
        ("operators onxx", "ONNX"),
        ("inspect m.onnx --shape image=1x3", "image:0"),
        ("inspect m.onnx --shape imgae:0=1x3", "image:0"),
        ("run m.onnx Image:0=x.npy", "image:0"),
        ("inspect m.onnx --dim batch=2", "batch_size"),
        ("inspect m.onnx --output score", "scores"),
        ("inspect m.onnx --place relu=ref", "Relu"),
        ("inspect m.onnx --place rectifer=ref", "rectifier"),
        ("inspect m.onnx --output " + "s" * 300, None),
        ("inspect m.onnx --output s", None),
        ("compile m.onnx --lables x", None),
        ("compile m.onnx --target z80", None),
    ],
)
def test_suggestions(line: str, meant: str | None, tmp_path: Path) -> None:
    m = Model()
    x = m.input("image:0", [1, 3], declared=["batch_size", 3])
    m.output(*m.Relu(x, name="rectifier", outputs=["scores"])).save(tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", m.feeds[0])
    about_the_model = line.startswith("inspect") or "x.npy" in line
    message = nnweld(*line.split(), cwd=tmp_path, status=1 if about_the_model else 2).stderr
    assert re.findall(r"\(did you mean '(.*?)'\?\)", message) == ([meant] if meant else [])
