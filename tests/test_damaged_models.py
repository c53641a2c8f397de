"""Cut and scrambled copies of real models are compiled and run, or refused, in bounded time and
memory. NNWELD_DAMAGED_COPIES is the count for each model."""

import os
import random
import shutil
from pathlib import Path

import pytest
from support import Case, shared_folder
from support.damage import check_survival

COPIES = int(os.environ.get("NNWELD_DAMAGED_COPIES", "2"))

SHARED = os.environ.get("NNWELD_SHARED")
MODELS = sorted(p.parent.name for p in Path(SHARED).glob("models/*/case.json")) if SHARED else []


def structural_place(data: bytes, dice: random.Random) -> int:
    """Most of a file is weights, which may hold anything. Names and sizes have few high bits."""
    places = [dice.randrange(len(data)) for _ in range(dice.choice([1, 8, 200]))]
    return min(places, key=lambda at: sum(byte > 0x7F for byte in data[at : at + 32].ljust(32)))


def damaged(data: bytes, dice: random.Random) -> bytes:
    if dice.random() < 0.15:
        return data[: dice.choice([dice.randrange(len(data)), -dice.randint(1, 64)])]
    copy = bytearray(data)
    for _ in range(dice.choice([1, 1, 1, 2, 4, 30])):
        at, size = structural_place(data, dice), dice.choice([2, 16, 1000])
        patch = dice.choice(
            [
                dice.randbytes(1),
                bytes([data[at] ^ 1 << dice.randrange(8)]),
                bytes([dice.choice(b"\0\1\2\x7f\xff0189")]),
                dice.choice([0x7FFFFFFF, 0xFFFFFFFF, 1 << dice.randrange(32)]).to_bytes(
                    4, "little"
                ),
                dice.choice([dice.randbytes(size), bytes(size), data[-at:][:size]]),
            ]
        )
        copy[at : at + len(patch)] = patch
    return bytes(copy)


@pytest.mark.parametrize("name", MODELS or ["shared"])
def test_damaged_copies(name: str, tmp_path: Path) -> None:
    case = Case(shared_folder("models", name))
    files = sorted(p for p in case.folder.iterdir() if p.suffix not in (".npy", ".json"))
    inputs = [case.folder / f"input_{index}.npy" for index in range(len(case.inputs))]
    for path in files:
        shutil.copyfile(path, tmp_path / path.name)
    model, out = tmp_path / case.model.name, tmp_path / "out"
    for seed in range(COPIES):
        dice = random.Random(f"{name} {seed}")
        victim = dice.choice(files)
        whole = victim.read_bytes()
        (tmp_path / victim.name).write_bytes(damaged(whole, dice))
        check_survival("run", model, *inputs)
        check_survival("compile", model, *case.options, "-o", out)
        (tmp_path / victim.name).write_bytes(whole)
        shutil.rmtree(out, ignore_errors=True)
