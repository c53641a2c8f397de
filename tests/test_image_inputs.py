"""How a photo is resized, laid out and normalized for an input."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import Model, nnweld
from support.images import Declared, noise, passing, received, refused, save_photo
from support.tools import builds_code

PIXELS = noise(6, 8)
PLANES = PIXELS.transpose(2, 0, 1)
GREY = PIXELS @ [0.299, 0.587, 0.114]


@pytest.fixture
def photo(tmp_path: Path) -> Path:
    return save_photo(tmp_path, PIXELS)


@pytest.mark.parametrize("mode", ["stretch", "crop"])
@pytest.mark.parametrize("size", [(16, 16), (7, 30), (200, 90), (61, 20), (2, 2)])
def test_resizing_is_pillows(size: tuple[int, int], mode: str, tmp_path: Path) -> None:
    pixels = noise(47, 61)
    options = ["--resize", mode, "--pixels", "0..255"]
    got, _ = received(passing([3, size[1], size[0]]), save_photo(tmp_path, pixels), *options)
    fit = ImageOps.fit if mode == "crop" else Image.Image.resize
    planes = [Image.fromarray(plane.astype(np.float32)) for plane in pixels.transpose(2, 0, 1)]
    expected = [fit(plane, size, Image.Resampling.BILINEAR) for plane in planes]
    np.testing.assert_allclose(got, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("declared", "options", "expected"),
    [
        ([1, 3, 6, 8], "", PLANES[None]),
        (["n", 6, 8, 3], "", PIXELS[None]),
        (["n", 3, "h", "w"], "", PLANES[None]),
        ([3, 6, None], "", PLANES),
        ([None, 8, 3], "--bgr", PIXELS[..., ::-1]),
        ([1, 3, 6, 8], "--bgr", PLANES[None, ::-1]),
        ([1, 1, 6, 8], "", GREY[None, None]),
        ([1, 6, 8, 1], "--bgr", GREY[None, ..., None]),
        (["n", 6, 8], "", GREY[None]),
        ([6, 8], "", GREY),
        ([None] * 4, "--layout nchw", PLANES[None]),
        ([None] * 4, "--layout nhwc", PIXELS[None]),
        ([None] * 4, "--shape x=1x3x6x8", PLANES[None]),
    ],
)
def test_layouts(declared: Declared, options: str, expected: np.ndarray, photo: Path) -> None:
    got, _ = received(passing(declared), photo, *options.split())
    np.testing.assert_allclose(got, (expected / 255).astype(np.float32), atol=1e-6, strict=True)


def test_one_open_size_keeps_the_proportions(photo: Path) -> None:
    assert received(passing([1, 3, 48, "w"]), photo)[0].shape == (1, 3, 48, 64)


@pytest.mark.parametrize(
    ("declared", "options", "message"),
    [
        ([1, 3, 8, 3], "", "first or last; add --layout nchw or --layout nhwc"),
        ([None] * 4, "", "is float32[?x?x?x?], which does not tell"),
        ([1, 3, 6, 8], "--layout nhwc", "not one image"),
        *[
            (shape, "", "not one image")
            for shape in [[1, 784], ["n", 784], [5], [1, 4, 6, 8], [2, 3, 6, 8], [1, 3, 2, 6, 8]]
        ],
        ([1, 1, 6, 8], "--mean 9,8,7", "has one channel"),
    ],
)
def test_inputs_that_do_not_fit(
    declared: Declared, options: str, message: str, photo: Path
) -> None:
    assert message in refused(passing(declared), photo, *options.split())


def test_a_model_that_states_no_shape(photo: Path) -> None:
    m = passing([1])
    m.graph.input[0].type.tensor_type.ClearField("shape")
    assert "--shape x=1x3x224x224" in refused(m, photo)
    assert received(m, photo, "--layout", "nchw")[0].shape == (1, 3, 6, 8)


@pytest.mark.parametrize(
    ("options", "expected", "notice"),
    [
        ("", PIXELS / 255, "HWC, RGB, pixels as 0..1; if the model was trained otherwise"),
        ("--pixels 0..255", PIXELS, "pixels as 0..255\n"),
        (
            "--mean 0.485,0.456,0.406 --std 0.229,0.224,0.225",
            (PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225],
            "(pixels as 0..1 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]",
        ),
        ("--mean 127.5 --std 127.5", PIXELS / 127.5 - 1, "(pixels as 0..255 - 127.5) / 127.5"),
        ("--mean 0 --std 255", PIXELS / 255, "0..255"),
        ("--mean 104,117,123 --bgr", PIXELS[..., ::-1] - [104, 117, 123], "BGR"),
        ("--mean 0.5 --std 2 --pixels 0..1", (PIXELS / 255 - 0.5) / 2, "0..1"),
    ],
)
def test_normalization(options: str, expected: np.ndarray, notice: str, photo: Path) -> None:
    got, notices = received(passing([6, 8, 3]), photo, *options.split())
    np.testing.assert_allclose(got, expected, atol=1e-6)
    assert notice in notices


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--mean 0 --std 1", "add --pixels 0..1 or --pixels 0..255"),
        ("--mean 127.5 --std 0.0078", "add --pixels"),
        ("--mean 0.485 --std 58", "add --pixels"),
        ("--std 0", "above 0"),
        ("--mean 0.485 0.456 0.406", "with commas"),
        *[(f"--mean {word}", "or three") for word in ["0,5", "1,2,3,4", "1,", "nan", "2;3;4"]],
    ],
)
def test_numbers_that_are_unclear(options: str, message: str, photo: Path) -> None:
    assert message in refused(passing([6, 8, 3]), photo, *options.split(), status=2)


def test_plain_integers_take_the_levels(photo: Path) -> None:
    for dtype, black in [(np.uint8, 0), (np.int8, -128), (np.int32, 0)]:
        got, _ = received(passing([6, 8, 3], dtype), photo)
        np.testing.assert_array_equal(got, (PIXELS.astype(int) + black).astype(dtype), strict=True)
    assert "leave out --mean" in refused(passing([6, 8, 3], np.uint8), photo, "--mean", "127")


def test_quantized_inputs(photo: Path) -> None:
    m = Model()
    m.output(m.DequantizeLinear(m.input("x", [1, 6, 8, 3], np.int8), 1 / 64, np.int8(-4)))
    got, notices = received(m, photo)
    assert (got[0] == (PIXELS - 124.0) / 64).all()
    assert notices.endswith("pixels as -128..127, which stand for -1.94..2.05\n")
    assert notices.count("\n") == 1

    got, notices = received(m, photo, "--mean", "0.5", "--std", "0.2")
    expected = np.clip((PIXELS / 255 - 0.5) / 0.2, -124 / 64, 131 / 64)
    np.testing.assert_allclose(got[0], expected, atol=1 / 128)
    assert "of 144 numbers out of range" in notices


@builds_code
def test_verify_takes_a_photo(photo: Path, tmp_path: Path) -> None:
    model = passing([1, 3, "h", "w"]).save(tmp_path / "m.onnx")
    result = nnweld("verify", model, photo, "--mean", "100", "-o", tmp_path / "out")
    assert result.stderr.count("NCHW") == 1
    assert (np.load(tmp_path / "out/generated/output_0.npy") == PLANES - 100.0).all()


def test_a_photo_beside_an_array(photo: Path, tmp_path: Path) -> None:
    m = Model()
    m.output(m.Mul(m.input("gain", [1]), m.input("image", [6, 8, 3]))).save(tmp_path / "m.onnx")
    np.save(tmp_path / "gain.npy", np.float32([255]))
    nnweld("run", "m.onnx", "image=photo", "gain.npy", "-o", ".", cwd=tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "output_0.npy"), PIXELS, atol=1e-4)
    line = "bench m.onnx gain.npy photo --bgr --seconds 0.001"
    assert "BGR" in nnweld(*line.split(), cwd=tmp_path).stderr
    assert "no input is one" in nnweld("bench", "m.onnx", "--bgr", cwd=tmp_path, status=2).stderr
