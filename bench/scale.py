"""How the command's time and memory grow with the nodes, for several shapes of graph."""

import argparse
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from .builds import ROOT

SHAPE = (1, 4, 6, 6)


class Graph:
    """An ONNX graph whose tensors all have SHAPE, unless a shape of graph says otherwise."""

    def __init__(self) -> None:
        self.proto = onnx.GraphProto(name="scale")
        self.rng = np.random.default_rng(0)

    def input(self) -> str:
        name = f"x{len(self.proto.input)}"
        self.proto.input.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, SHAPE))
        return name

    def constant(self, value: ArrayLike) -> str:
        name = f"c{len(self.proto.initializer)}"
        self.proto.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def weight(self, *shape: int) -> str:
        return self.constant(self.rng.uniform(-0.3, 0.3, shape).astype(np.float32))

    def node(self, op: str, *inputs: str, **attributes: int | list[int] | onnx.GraphProto) -> str:
        name = f"t{len(self.proto.node)}"
        node = self.proto.node.add(op_type=op, name=f"{op}{name}", input=inputs, output=[name])
        node.attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
        return name

    def conv(self, x: str) -> str:
        return self.node("Conv", x, self.weight(4, 4, 3, 3), pads=[1, 1, 1, 1])

    def product(self, x: str) -> str:
        return self.node("MatMul", x, self.weight(6, 6))

    def chain(self, nodes: int, link: Callable[[str], str], start: str = "") -> str:
        x = start or self.input()
        while len(self.proto.node) < nodes:
            x = link(x)
        return x

    def branches(self, count: int) -> list[str]:
        x = self.input()
        return [self.product(x) for _ in range(count)]


def _transposes(g: Graph, nodes: int) -> list[str]:
    def link(x: str) -> str:
        return g.node("Tanh", g.node("Transpose", x, perm=[0, 2, 3, 1]))

    return [g.chain(nodes, link)]


def _norms(g: Graph, nodes: int) -> list[str]:
    """They merge in runs, each of which hands its shift on to the next."""
    variance = g.constant(np.ones(4, np.float32))

    def link(x: str) -> str:
        return g.node("BatchNormalization", x, g.weight(4), g.weight(4), g.weight(4), variance)

    return [g.chain(nodes, link)]


def _folded(g: Graph, nodes: int) -> list[str]:
    constant = g.chain(nodes // 2, lambda c: g.node("Sin", c), g.weight(6, 6))
    return [g.chain(nodes, lambda x: g.node("MatMul", x, constant))]


def _skips(g: Graph, nodes: int) -> list[str]:
    way_down = [g.input()]
    while len(way_down) < nodes // 3:
        way_down.append(g.product(way_down[-1]))
    x = way_down[-1]
    for skip in reversed(way_down):
        x = g.node("Add", g.product(x), skip)
    return [x]


def _branches(g: Graph, nodes: int) -> list[str]:
    x = g.input()
    condition = g.node("Greater", g.node("ReduceSum", x, keepdims=0), g.weight())

    def arm(op: str, name: str) -> onnx.GraphProto:
        outputs = [helper.make_empty_tensor_value_info(name)]
        return helper.make_graph([helper.make_node(op, [x], [name])], name, [], outputs)

    for i in range(nodes // 3):
        x = g.node(
            "If", condition, then_branch=arm("Sin", f"a{i}"), else_branch=arm("Cos", f"b{i}")
        )
    return [x]


# Each gives the outputs.
GRAPHS: dict[str, Callable[[Graph, int], list[str]]] = {
    "convolutions": lambda g, n: [g.chain(n, lambda x: g.node("Relu", g.conv(x)))],
    "products": lambda g, n: [g.chain(n, g.product)],
    "residuals": lambda g, n: [
        g.chain(n, lambda x: g.node("Add", x, g.conv(g.node("Relu", g.conv(x)))))
    ],
    "elementwise": lambda g, n: [
        g.chain(n, lambda x: g.node("Tanh", g.node("Add", x, g.weight())))
    ],
    "scalings": lambda g, n: [g.chain(n, lambda x: g.node("Add", x, g.weight()))],
    "transposes": _transposes,
    "skips": _skips,
    "concat": lambda g, n: [g.node("Concat", *g.branches(n), axis=1)],
    "sum": lambda g, n: [g.node("Sum", *g.branches(n))],
    "ports": lambda g, n: [g.node("Neg", g.product(g.input())) for _ in range(n // 2)],
    "norms": _norms,
    "folded": _folded,
    "branches": _branches,
}

COMMANDS = {
    "compile": "compile -o out",
    "memory": "compile -o out --optimize memory",
    "threads": "compile -o out --threads 4",
    "cortex-m4": "compile -o out --target cortex-m4",
    "acl": "compile -o out --target acl-neon",
    "run": "run -o out",
    "ref": "run -o out --backend ref",
    "json": "inspect --json",
    "html": "inspect --html page.html",
    "dot": "inspect --dot graph.dot",
}

# Every command on every graph would take too long.
USUAL_COMMANDS = {graph: ["compile", "run"] for graph in GRAPHS} | {
    "residuals": list(COMMANDS),
    "concat": ["compile", "memory", "run"],
}

Usage = tuple[float, float]  # Seconds of user time, and peak MB.


def write_model(folder: Path, graph: str, nodes: int) -> int:
    """Writes model.onnx and x, a value for any input. Returns the number of inputs."""
    g = Graph()
    g.proto.output.extend(map(helper.make_empty_tensor_value_info, GRAPHS[graph](g, nodes)))
    model = helper.make_model(g.proto, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "model.onnx")
    with (folder / "x").open("wb") as file:
        np.save(file, np.ones(SHAPE, np.float32))
    return len(g.proto.input)


def measure(folder: Path, *command: str | Path) -> Usage:
    """Through time(1), since a child of this process would count our memory too."""
    timed: list[str | Path] = ["time", "-f", "%U %M", "-o", "usage", *command]
    subprocess.run(timed, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    seconds, kibibytes = map(float, (folder / "usage").read_text().split())
    return seconds, kibibytes * 1024 / 1e6


def measure_all(nnweld: Path, graph: str, nodes: int, commands: list[str]) -> list[Usage]:
    usages = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        input_count = write_model(folder, graph, nodes)
        for command in commands:
            verb, *options = COMMANDS[command].split()
            inputs = ["x"] * input_count if verb == "run" else []
            usages.append(measure(folder, nnweld, verb, "model.onnx", *inputs, *options))
    return usages


def cells(small: Usage, large: Usage) -> str:
    figures = (f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes in (small, large))
    growth = (f"{b / a:.1f}x" if a else "?" for a, b in zip(small, large, strict=True))
    return " | ".join([*figures, ", ".join(growth)])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.scale", description=__doc__)
    parser.add_argument("graphs", nargs="*", metavar="GRAPH", help=f"of {', '.join(GRAPHS)}")
    parser.add_argument("--commands", nargs="+", choices=COMMANDS)
    parser.add_argument("--nodes", nargs=2, type=int, default=[5000, 50000])
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="where nnweld is")
    options = parser.parse_args()
    nnweld = options.build.resolve() / "nnweld"
    print(f"| Graph | Command | {options.nodes[0]:,} nodes | {options.nodes[1]:,} | Growth |")
    print("| --- | --- | ---: | ---: | ---: |")
    for graph in options.graphs or GRAPHS:
        commands = options.commands or USUAL_COMMANDS[graph]
        usages = (measure_all(nnweld, graph, nodes, commands) for nodes in options.nodes)
        for command, small, large in zip(commands, *usages, strict=True):
            print(f"| {graph} | {command} | {cells(small, large)} |", flush=True)


if __name__ == "__main__":
    main()
