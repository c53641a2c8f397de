"""The OpenCL matmul beside CLBlast's SGEMM, on the shapes of the networks' products."""

from collections.abc import Sequence
from dataclasses import dataclass

from .builds import Settings, run_clblast_worker
from .case import Case

ROUNDS = range(2, 7)
"""The first may compile, and CLBlast is slow on a processor."""


@dataclass(frozen=True)
class Product:
    shape: str
    count: int
    ours: float
    packing: float
    clblast: float


def _row(name: str, products: Sequence[Product]) -> str:
    ours = sum(p.ours * p.count for p in products)
    packing = sum(p.packing * p.count for p in products)
    clblast = sum(p.clblast * p.count for p in products)
    worst = min(products, key=lambda p: p.clblast / p.ours)
    return (
        f"| {name} | {len(products)} | {ours * 1e3:.1f} | {clblast * 1e3:.1f} "
        f"| {clblast / ours:.2f}x | {clblast / packing:.2f}x "
        f"| {worst.clblast / worst.ours:.2f}x at {worst.shape} |"
    )


def clblast_table(cases: Sequence[Case], settings: Settings, rounds: int) -> str:
    rounds = max(ROUNDS[0], min(rounds, ROUNDS[-1]))
    device, *lines = run_clblast_worker(cases, settings, rounds).splitlines()
    products: list[list[Product]] = [[] for _ in cases]
    for model, m, n, k, count, *seconds in map(str.split, lines):
        products[int(model)].append(Product(f"{m}x{n}x{k}", int(count), *map(float, seconds)))
    rows = [_row(case.name, found) for case, found in zip(cases, products, strict=True) if found]
    return "\n".join(
        [
            f"On {device}. The least of {rounds} rounds.\n",
            "| Network | Shapes | nnweld, ms | CLBlast, ms | As fast | Packing each time "
            "| Worst shape, MxNxK |",
            "| --- | ---: | ---: | ---: | ---: | ---: | --- |",
            *rows,
        ]
    )
