"""The kernels' unit tests, on the instruction sets that this processor lacks."""

from pathlib import Path

import pytest
from support.program import PROGRAM
from support.tools import ROOT, execute, only_on_x86, require_tool

pytestmark = only_on_x86


@pytest.mark.parametrize(
    ("name", "feature", "percent"),
    [("test_kernels", "avx512bw", 3), ("test_byte_kernels", "avx512_vnni", 5)],
)
def test_kernels_are_right_under_the_emulator(
    monkeypatch: pytest.MonkeyPatch, name: str, feature: str, percent: int
) -> None:
    if feature in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"ctest runs {name} on this processor's own {feature}")
    require_tool("bochs")
    monkeypatch.setenv("NNWELD_TRIALS_PERCENT", str(percent))
    execute(ROOT / "tests" / "rigs" / "run-avx512", "--cpu", "icelake", PROGRAM.parent / name)
