"""examples/streaming, built as its README says."""

import wave
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, execute, nnweld, require_tool
from support.program import STRICT_FLAGS

EXAMPLE = ROOT / "examples" / "streaming"
KEYS = "123A456B789C*0#D"


@pytest.fixture(scope="module")
def keypad(tmp_path_factory: pytest.TempPathFactory) -> Path:
    out = tmp_path_factory.mktemp("keypad")
    states = ("--state", "next_past=past", "--state", "next_levels=levels")
    nnweld("compile", EXAMPLE / "keypad.onnx", "-o", out, *states)
    sources = [*out.glob("*.c"), EXAMPLE / "main.c"]
    execute(require_tool("cc"), *STRICT_FLAGS, "-I", out, *sources, "-lm", "-o", out / "keypad")
    return out / "keypad"


def heard(*command: Path) -> str:
    return "".join(line[-1] for line in execute(*command).stdout.splitlines())


def record_every_key(path: Path, rate: int) -> Path:
    turns = 2 * np.pi * np.arange(rate * 60 // 1000) / rate
    keys = [
        np.append(np.sin(row * turns) + 0.7 * np.sin(column * turns), 0 * turns)
        for row in (697, 770, 852, 941)
        for column in (1209, 1336, 1477, 1633)
    ]
    signal = np.concatenate(keys)
    signal += 0.2 * np.random.default_rng(0).standard_normal(len(signal))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((signal * 8000).astype("<i2").tobytes())
    return path


def test_it_hears_the_number_that_it_dials(keypad: Path) -> None:
    assert heard(keypad) == "5550199#"


def test_it_hears_every_key_in_a_noisy_file(keypad: Path, tmp_path: Path) -> None:
    assert heard(keypad, record_every_key(tmp_path / "keys.wav", 8000)) == KEYS


def test_it_refuses_another_rate(keypad: Path, tmp_path: Path) -> None:
    path = record_every_key(tmp_path / "keys.wav", 16000)
    assert "at 8000 Hz" in execute(keypad, path, status=1).stderr
