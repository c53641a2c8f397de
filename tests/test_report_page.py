"""The page of `nnweld inspect --html`, as Chromium draws it, against `inspect --json`.

Run as a program, with a model, it makes docs/report.png.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Page, Playwright, sync_playwright
from support import ROOT, Model, inspect, model_path, nnweld, require_tool, shared_folder
from support.bodies import Body, branch
from support.names import FORMATS, HOSTILE, named_model, shape_options
from support.opencl import require_device
from support.samples import model_named
from support.tools import require_building

Show = Callable[..., Page]

WINDOW = {"width": 1200, "height": 1040}

# Each block of a map, in shares of that map: left, right, bottom and top.
BLOCKS = """map => [...map.querySelectorAll(".block")].map(block => {
    const b = block.getBoundingClientRect(), m = map.getBoundingClientRect();
    return [(b.left - m.left) / m.width, (b.right - m.left) / m.width,
            (m.bottom - b.bottom) / m.height, (m.bottom - b.top) / m.height];
})"""

# For each wire, the rows whose dots it runs through.
WIRES = """svg => [...svg.querySelectorAll("path")].map(path =>
    [...svg.querySelectorAll("circle")].flatMap(({cx, cy}, row) =>
        path.isPointInStroke(new DOMPoint(cx.baseVal.value, cy.baseVal.value)) ? [row] : []))
"""


def open_tab(driver: Playwright) -> Page:
    no_network = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser = driver.chromium.launch(executable_path=require_tool("chromium"), args=no_network)
    return browser.new_page(viewport=WINDOW)


@pytest.fixture(scope="module")
def tab() -> Iterator[tuple[Page, list[str]]]:
    """One for all the tests, with what it has logged or asked for."""
    require_building()
    with sync_playwright() as driver:
        page, events = open_tab(driver), []
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.stack))
        page.on("request", lambda request: events.append(request.url))
        yield page, events


@pytest.fixture
def show(tab: tuple[Page, list[str]], tmp_path: Path) -> Iterator[Show]:
    """Opens a model's page, which must neither log anything nor ask for anything else."""
    (page, events), file = tab, tmp_path / "the pagé.html"
    events.clear()
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(WINDOW)

    def visit(model, *options):
        nnweld("inspect", model_path(model, tmp_path), "--html", file, *options)
        page.goto(file.as_uri())
        assert events == [page.url]
        return page

    yield visit
    assert events in ([], [page.url])  # A test that is skipped opens none.


def network() -> Model:
    """Large enough for streams and threads, with a concat and a skip."""
    m = Model()

    def conv(x, channels, name):
        return m.Conv(x, m.weight(16, channels, 1, 1), name=f"/net/{name}/Conv")

    x = m.Relu(conv(m.input("image", [1, 4, 256, 256]), 4, "stem"), name="/net/stem/Relu")
    x = m.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2], name="/net/pool")
    both = m.Concat(conv(x, 16, "left"), m.Sigmoid(conv(x, 16, "right")), axis=1)
    x = m.GlobalAveragePool(m.Mul(conv(both, 32, "mix"), x), name="/net/mean")
    return m.output(*m.Softmax(m.Flatten(x), name="/net/softmax", outputs=["scores"]))


def branch_in_a_loop() -> Model:
    m, b = Model(), Body()
    b.takes_turn()
    x = b.takes([])
    x = b.If(b.Less(x, 0.0), then_branch=branch("Neg", x), else_branch=branch("Add", x, 1.0))
    body = b.gives(b.Less(x, 5.0), x)
    return m.output(m.Loop(100, np.array(True), m.input("x", []), body=body))


def texts(page: Page, selector: str) -> list[str]:
    return page.locator(selector).all_text_contents()


def numbers(page: Page, selector: str) -> list[int]:
    """The first number in each element."""
    found = [re.search(r"\d[\d,]*", text) for text in texts(page, selector)]
    return [int(match[0].replace(",", "")) for match in found]


def check_against_json(page: Page, report: dict) -> None:
    steps = report["steps"]
    totals = [report[key] for key in ["memory_bytes", "weights_bytes", "macs"]]
    assert numbers(page, ".total p") == totals
    assert texts(page, ".ports b") == [p["name"] for p in report["inputs"] + report["outputs"]]
    assert f"target {report['target']}" in texts(page, "#settings span")
    assert texts(page, "#graph b") == texts(page, "td.kernel") == [s["kernel"] for s in steps]
    assert page.locator("td.figure").evaluate_all("cells => cells.map(cell => cell.title)") == [
        f"{step[key]:,}" if step[key] else "" for step in steps for key in ["macs", "weights_bytes"]
    ]
    streams = {step["stream"] for step in steps if "stream" in step}
    assert page.locator(".streams i").count() == len(streams)
    assert page.locator("#graph .stream.first").count() == len(streams)

    sizes = [report[key] for key in ["arena_bytes", "device_arena_bytes"] if report[key]]
    peaks = numbers(page, ".arena aside .bar b")
    assert numbers(page, ".arena .bar > .muted") == sizes
    assert report["lower_bound_bytes"] <= peaks[0]
    assert all(peak <= size for peak, size in zip(peaks, sizes, strict=True))
    maps = [each.evaluate(BLOCKS) for each in page.locator(".map").all()]
    pixel = 1 / 150
    for index, step in enumerate(steps):
        if "offset" in step and step["kernel"] != "transfer":
            space = step["backend"] in ["opencl", "acl"]
            x, y = (index + 1.75) / (len(steps) + 2), step["offset"] / sizes[space]
            assert any(
                left < x < right and bottom - pixel <= y <= top + pixel
                for left, right, bottom, top in maps[space]
            ), f"no block holds the output of step {index}"


@pytest.mark.parametrize(
    "options",
    [
        "--target avx2",
        "--target cortex-m4 --optimize memory",
        "--target avx2 --threads 2",
        "--target acl-neon",
        "--backend opencl --place MaxPool=cpu",
    ],
)
def test_the_page_agrees_with_json(show: Show, options: str) -> None:
    if "opencl" in options:
        require_device()
    report = inspect(network(), *options.split())
    page = show(network(), *options.split())
    check_against_json(page, report)
    if report["device_arena_bytes"]:
        assert texts(page, "#graph [data-step] .tag") == [s["backend"] for s in report["steps"]]
    else:
        assert any("stream" in step for step in report["steps"])


@pytest.mark.parametrize("name", ["silero_vad", "mnist_lstm_int8", "ultraface_rfb_320"])
def test_real_models(show: Show, name: str, monkeypatch: pytest.MonkeyPatch) -> None:
    folder = shared_folder("models", name)
    monkeypatch.chdir(folder)
    [model] = folder.glob("model.*")
    options = json.loads((folder / "case.json").read_text()).get("options", [])
    check_against_json(show(model, *options), inspect(model, *options))


def test_the_graph_shows_what_feeds_each_step_and_what_it_fuses(show: Show) -> None:
    page = show(network(), "--target", "avx2")
    image, stem, pool, left, right, mix, mul, mean, softmax, scores = range(10)
    assert texts(page, '#graph [data-step="0"] .nodes > *') == ["/net/stem/", "Conv", "Relu"]
    assert page.locator("svg").evaluate(WIRES) == [
        [image, stem],
        [stem, pool],
        [pool, left, right, mul],
        [left, right, mix],
        [mix, mul],
        [mul, mean],
        [mean, softmax],
        [softmax, scores],
    ]
    shape = page.locator('#graph [data-step="1"] .shape')
    assert not shape.is_visible()
    page.check("#shapes")
    assert shape.inner_text() == "float32 1\u00d7128\u00d7128\u00d716"


def test_the_peak_is_explained(show: Show) -> None:
    m = Model()
    x = m.MatMul(m.input("x", [1, 16]), m.weight(16, 32))
    x = m.MatMul(m.Softmax(m.MatMul(x, m.weight(32, 1024), name="grow")), m.weight(1024, 16))
    page = show(m.output(x), "--backend", "ref")
    assert texts(page, ".arena aside h2") == ["Peak, at step 2"]
    assert numbers(page, ".arena .ranked b") == [4096, 4096, 64]
    assert texts(page, ".arena .ranked > span")[2] == "x input"
    assert "1\u00d71024 step 1 · grow" in texts(page, ".arena .ranked > span")
    page.click(".peak span")
    assert texts(page, "#graph .selected b") == ["softmax_any"]


def test_loops_and_branches(show: Show) -> None:
    report = inspect(branch_in_a_loop())
    page = show(branch_in_a_loop())
    check_against_json(page, report)
    steering = [i for i, step in enumerate(report["steps"]) if "shape" not in step]
    loop, choice, _, choice_end, loop_end = steering
    [peak], gaps = numbers(page, "aside .bar b"), numbers(page, "p.ranked")[-1]
    assert peak + gaps == report["arena_bytes"]
    assert page.get_attribute(".loops i", "title") == f"steps {loop}\u2013{loop_end}"
    assert page.get_attribute(".branches i", "title") == f"steps {choice}\u2013{choice_end}"
    lefts = [name.bounding_box()["x"] for name in page.locator("#graph b").all()]
    depths = [sorted(set(lefts)).index(left) for left in lefts]
    assert [depths[i] for i in [*steering, choice + 1]] == [0, 1, 1, 1, 0, 2]


def selection(page: Page) -> int:
    """The step that every view shows."""
    [step] = numbers(page, "#details b")
    assert numbers(page, "#graph .selected .number") == numbers(page, "tr.selected") == [step]
    assert numbers(page, ".arena aside h2") == [step]
    plot, cursor = (page.locator(name).bounding_box() for name in [".map", ".map .cursor"])
    assert round((cursor["x"] - plot["x"]) / cursor["width"]) == step + 1
    return step


def test_a_step_is_selected_in_every_view(show: Show) -> None:
    page = show(network(), "--target", "avx2")
    page.click('#graph [data-step="3"]')
    assert selection(page) == 3
    page.click('tr[data-step="0"]')
    assert selection(page) == 0
    assert texts(page, "#details code") == ["/net/stem/Conv", "/net/stem/Relu"]
    box = page.locator(".map").bounding_box()
    page.click(".map", position={"x": box["width"] * 0.55, "y": 100})
    assert selection(page) == 4
    for key, step in [("ArrowRight", 5), ("End", 7), ("ArrowDown", 7), ("Home", 0)]:
        page.keyboard.press(key)
        assert selection(page) == step
    page.keyboard.press("Escape")
    assert page.locator(".selected").count() == 0
    assert texts(page, ".arena aside h2")[0].startswith("Peak")


def test_the_table_sorts_and_filters_by_keyboard(show: Show) -> None:
    steps = inspect(network())["steps"]
    page = show(network())
    page.get_by_role("button", name="Multiply-adds").press("Enter")
    order = sorted(range(len(steps)), key=lambda i: -steps[i]["macs"])
    assert numbers(page, "td.index") == order
    for step in order[:2]:
        page.keyboard.press("ArrowDown")
        assert selection(page) == step
    page.keyboard.press("Enter")
    assert numbers(page, "td.index") == sorted(range(len(steps)), key=lambda i: steps[i]["macs"])
    page.keyboard.type("/STEM relu")
    assert numbers(page, "td.index") == [0]
    assert texts(page, "#matches") == [f"1 of {len(steps)}: {steps[0]['macs']:,} multiply-adds"]


def test_a_profile_ranks_steps_and_kernels(show: Show) -> None:
    page = show(network(), "--profile", "--seconds", "0.01")
    report = json.loads(page.text_content("#report"))
    times = [step["ms"] for step in report["steps"]]
    assert [times[i] for i in numbers(page, "td.index")] == sorted(times, reverse=True)
    assert numbers(page, ".total p")[3] == report["runs"]
    shown = [float(text[:-1]) for text in texts(page, ".cost .ranked b")]
    assert shown == pytest.approx([100 * kernel["share"] for kernel in report["kernels"]], abs=0.06)


def test_names_stay_text(show: Show, tmp_path: Path) -> None:
    name = "</script><!--<img src=x onerror=alert(1)>\"'&amp;{{plan}}é\u2028\u202e\n"
    shown = name[:-3] + r"\u2028\u202e\x0a\xff"
    model = model_named(name.encode() + b"\xff", tmp_path).rename(tmp_path / '<img src="é">.onnx')
    page = show(model)
    page.click("td.kernel")
    assert texts(page, "h1") == [model.name]
    assert texts(page, ".ports b")[:1] == texts(page, "#details code") == [shown]
    assert page.get_attribute("td.nodes", "title") == shown
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("form", FORMATS)
def test_hostile_names_in_each_format(show: Show, form: str, tmp_path: Path) -> None:
    page = show(named_model(form, tmp_path / form), *shape_options(form))
    shown = texts(page, ".ports b")
    assert len(set(shown)) == len(shown) > 0
    assert HOSTILE[7] in shown
    assert page.locator("img").count() == 0


def test_a_model_with_no_steps(show: Show) -> None:
    m = Model()
    m.output(m.input("x", [0]))
    page = show(m)
    page.keyboard.press("ArrowRight")
    assert texts(page, "#graph .tag") == ["input", "output"]


def test_a_narrow_dark_window(show: Show) -> None:
    page = show(network())
    brightness = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] / 255"
    assert page.evaluate(brightness) > 0.9
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate(brightness) < 0.1
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator(".map").bounding_box()["width"] > 200


if __name__ == "__main__":
    with sync_playwright() as playwright:
        picture = open_tab(playwright)
        picture.set_content(
            nnweld("inspect", sys.argv[1], "--target", "avx2", "--html", "-").stdout
        )
        picture.click(".peak span")
        picture.mouse.move(0, 0)
        colours = Image.open(BytesIO(picture.screenshot())).convert("RGB")
    colours.quantize(method=Image.Quantize.MAXCOVERAGE).save(ROOT / "docs" / "report.png")
