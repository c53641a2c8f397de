"""`nnweld bench`. No test expects any speed."""

import json
import re
import time
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import Model, inspect, nnweld, save_inputs
from support.samples import SMALL_NETWORK_MACS, lookup, small_network


def bench(model: Model, folder: Path, *options: str | Path) -> str:
    return nnweld("bench", model.save(folder / "m.onnx"), "--seconds", "0.02", *options).stdout


def bench_json(model: Model, folder: Path, *options: str | Path) -> dict[str, Any]:
    return json.loads(bench(model, folder, "--json", *options))


def test_text(tmp_path: Path) -> None:
    text = bench(small_network(), tmp_path, "--target", "portable")
    pattern = (
        r"median [\d.]+ ms, min [\d.]+ ms, [\d.]+ GMAC/s, [\d,]+ runs? on the target portable\n"
    )
    assert re.fullmatch(pattern, text)


def test_the_runs_fit_the_time_that_passed(tmp_path: Path) -> None:
    start = time.monotonic()
    report = bench_json(small_network(), tmp_path, "--seconds", "0.3")
    elapsed_ms = 1000 * (time.monotonic() - start)
    assert elapsed_ms >= 300
    assert 0 < report["min_ms"] <= report["median_ms"]
    assert 3 < report["runs"] * report["min_ms"] <= elapsed_ms
    assert "steps" not in report


def test_the_shortest_time_still_runs(tmp_path: Path) -> None:
    assert bench_json(small_network(), tmp_path, "--seconds", "1e-12")["runs"] == 1


@pytest.mark.parametrize("backend", ["cpu", "ref"])
def test_profile(backend: str, tmp_path: Path) -> None:
    report = bench_json(small_network(), tmp_path, "--profile", "--backend", backend)
    steps, kernels = report["steps"], report["kernels"]
    planned = inspect(small_network(), "--backend", backend)["steps"]
    for key in ["kernel", "backend", "nodes", "macs"]:
        assert [step[key] for step in steps] == [step[key] for step in planned]

    total_ms = sum(step["ms"] for step in steps)
    for row in steps + kernels:
        assert row["share"] == pytest.approx(row["ms"] / total_ms, rel=1e-4)
        assert row["gmacs_per_second"] == pytest.approx(row["macs"] / row["ms"] / 1e6, rel=1e-4)
    for kernel in kernels:
        own = [step["ms"] for step in steps if step["kernel"] == kernel["kernel"]]
        assert (kernel["steps"], kernel["ms"]) == (len(own), pytest.approx(sum(own), rel=1e-4))
    assert sum(kernel["macs"] for kernel in kernels) == report["macs"] == SMALL_NETWORK_MACS
    assert kernels == sorted(kernels, key=lambda kernel: -kernel["ms"])


def test_profile_text(tmp_path: Path) -> None:
    steps, kernels, total = bench(small_network(), tmp_path, "--profile").split("\n\n")
    assert steps.split()[:7] == ["By", "step", "step", "kernel", "ms", "share", "GMAC/s"]
    assert "conv, relu" in steps
    assert total.startswith("median ")
    for table in [steps, kernels]:
        shares = [float(share) for share in re.findall(r"([\d.]+)%", table)]
        assert sum(shares) == pytest.approx(100, abs=0.05 * len(shares) + 1e-9)


def test_seeded_integers_are_valid_indices(tmp_path: Path) -> None:
    assert bench_json(lookup(2, [0] * 500), tmp_path)["runs"] > 0


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "uint8", "int32", "bool"])
def test_seeded_inputs_are_not_all_zero(dtype: str, tmp_path: Path) -> None:
    """Any index but 0 is out of range here, which shows the values from outside."""
    m = Model()
    x = m.Ceil(m.Cast(m.input("x", [100], np.dtype(dtype)), to=1))
    m.output(m.Gather(m.weight(1, 4), m.Cast(x, to=7)))
    assert "out of range" in nnweld("bench", m.save(tmp_path / "m.onnx"), status=1).stderr


def test_given_inputs_are_used(tmp_path: Path) -> None:
    model = lookup(2, [0, 2])
    inputs = save_inputs(model.feeds, tmp_path)
    result = nnweld("bench", model.save(tmp_path / "m.onnx"), *inputs, status=1)
    assert "'embedding'" in result.stderr
    assert result.stdout == ""
