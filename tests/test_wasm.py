"""What is particular to the target wasm, and examples/web in a real browser."""

import shutil
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
from playwright.sync_api import Page, expect, sync_playwright
from support import ROOT, assert_close, execute, oracle, refusal, require_tool
from support.generated import affine, generate, sources_in
from support.program import STRICT_FLAGS
from support.tools import require_building

EXAMPLE = ROOT / "examples" / "web"
DIGITS = ROOT / "examples" / "digits" / "digits.onnx"
LINK_FLAGS = ("-nostartfiles", "-Wl,--no-entry,--export-dynamic,--stack-first,--strip-all")

# Strokes through points, whose two digits are x and y on a grid of 10 by 10.
HANDWRITING = {
    0: ["51 32 25 37 58 77 85 72 51"],
    1: ["42 51 58"],
    2: ["32 41 61 72 64 38 78"],
    3: ["31 61 72 54 76 77 58 38"],
    4: ["51 26 76", "64 59"],
    5: ["71 31 34 64 76 68 38"],
    6: ["61 42 35 37 58 77 65 36"],
    7: ["31 71 48", "45 75"],
    8: ["51 32 33 76 77 58 37 36 73 72 51"],
    9: ["72 51 32 34 55 74 72 77 58 38"],
}


def test_threads_are_refused() -> None:
    assert "wasm has no threads" in refusal(affine(), "--target", "wasm", "--threads", "2")


def test_a_build_without_simd_names_the_flag(tmp_path) -> None:
    sources = sources_in(generate(affine(), tmp_path, "--target", "wasm"))
    command = (require_tool("clang"), "--target=wasm32-wasi", "-fsyntax-only", *sources)
    assert (
        "build it with clang --target=wasm32-wasi -msimd128" in execute(*command, status=1).stderr
    )


@pytest.fixture(scope="module")
def page(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Page]:
    """The example, built as its README says."""
    require_building()
    out = generate(DIGITS, tmp_path_factory.mktemp("web"), "--target", "wasm", name="digits")
    shutil.copytree(EXAMPLE, out, dirs_exist_ok=True)
    flags = ("--target=wasm32-wasi", "-msimd128", *STRICT_FLAGS, *LINK_FLAGS)
    execute(require_tool("clang"), *flags, *sources_in(out), "-o", out / "digits.wasm")
    chromium = require_tool("chromium")
    only_loopback = [
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    handler = partial(SimpleHTTPRequestHandler, directory=out)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=only_loopback).new_page()
        Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.wait_for_selector("body.ready")
        yield page
        server.shutdown()


def draw(page: Page, strokes: list[str]) -> None:
    pad = page.locator("#pad").bounding_box()
    for stroke in strokes:
        for index, (x, y) in enumerate(stroke.split()):
            step = pad["width"] / 10
            page.mouse.move(pad["x"] + int(x) * step, pad["y"] + int(y) * step)
            if index == 0:
                page.mouse.down()
        page.mouse.up()


def test_the_page_reads_what_is_drawn(page: Page) -> None:
    for digit, strokes in HANDWRITING.items():
        draw(page, strokes)
        expect(page.locator("#answer")).to_have_text(str(digit))
        page.click("#clear")
        expect(page.locator("#answer")).to_be_empty()


def test_the_module_needs_no_import_and_agrees_with_the_oracle(page: Page) -> None:
    image = np.random.default_rng(0).random((1, 1, 8, 8), np.float32)
    script = """async (pixels) => {
        const { instance } = await WebAssembly.instantiateStreaming(fetch("digits.wasm"));
        const { memory, image, classify } = instance.exports;
        new Float32Array(memory.buffer, image(), 64).set(pixels);
        return [...new Float32Array(memory.buffer, classify(), 10)];
    }"""
    scores = np.array([page.evaluate(script, image.ravel().tolist())], np.float32)
    assert_close(scores, *oracle(DIGITS, [image]))
