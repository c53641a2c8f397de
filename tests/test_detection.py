"""Sorting and non-maximum suppression, through SSD's DetectionOutput and TFLite's operators."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import Array, assert_outputs, check, oracle, refusal, run, run_generated
from support.caffe import CaffeNet, opencv
from support.tflite import TfliteModel

CLASSES = 4
SSD_DEFAULTS = {"code_type": "CENTER_SIZE", "confidence_threshold": 0.3, "keep_top_k": 500}


def ssd(images: int = 1, priors: int = 60, nms: str = "", **settings: object) -> CaffeNet:
    net = CaffeNet()
    low = net.rng.uniform(0, 0.6, (priors, 2))
    corners = np.hstack([low, low + net.rng.uniform(0.2, 0.4, (priors, 2))])
    sets = CLASSES if settings.get("share_location") == "false" else 1
    bottoms = [
        net.input(net.array((images, priors * sets * 4)) * 0.05),
        net.input(net.rng.uniform(0, 1, (images, priors * CLASSES))),
        net.input(np.stack([corners, net.rng.uniform(0.5, 1, (priors, 4))]).reshape(1, 2, -1)),
    ]
    settings = {
        "num_classes": CLASSES,
        "background_label_id": 0,
        "share_location": "true",
        **SSD_DEFAULTS,
        **settings,
    }
    param = " ".join(f"{name}: {value}" for name, value in settings.items())
    net.layer(
        "DetectionOutput", *bottoms, param=f"{param} nms_param {{ nms_threshold: 0.7 {nms} }}"
    )
    return net


def opencv_detections(net: CaffeNet, folder: Path) -> list[Array]:
    """OpenCV fills its room with rows of zeros, and does not keep the fork's order by label."""
    table = opencv(net, folder)[0][0, 0]
    rows = sorted(table[table.any(1)], key=lambda row: (row[0], row[1], -row[2]))
    return [np.array([[rows]])]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"images": 3, "keep_top_k": 7},
        {"nms": "top_k: 9"},
        {"code_type": "CORNER", "background_label_id": 2},
        {"background_label_id": CLASSES - 1},
        {"share_location": "false", "images": 2},
        {"priors": 20_000, "nms": "top_k: 400", "keep_top_k": 200},
    ],
    ids=str,
)
def test_ssd_agrees_with_opencv(settings: dict[str, Any], tmp_path: Path) -> None:
    net = ssd(**settings)
    assert_outputs(net.run(tmp_path), opencv_detections(net, tmp_path))


def strips(folder: Path, scores: list[float], param: str, codes: float = 0) -> Array:
    """One class, and boxes of 10x1 that each lie 2 further on. Neighbours overlap by 2/3."""
    net, count = CaffeNet(), len(scores)
    corners = [[2 * i, 0, 2 * i + 10, 1] for i in range(count)]
    priors = np.array([corners, np.full((count, 4), 0.5)]).reshape(1, 2, -1)
    bottoms = map(net.input, [np.full((1, 4 * count), codes), np.array([scores]), priors])
    net.layer("DetectionOutput", *bottoms, param=f"num_classes: 1 background_label_id: -1 {param}")
    return np.asarray(net.run(folder)[0][0, 0])


@pytest.mark.parametrize(
    ("scores", "param", "kept"),
    [
        ([1, 1, 1, 1], "nms_param { nms_threshold: 0.7 }", [0, 1, 2, 3]),
        ([1, 1, 1, 1], "nms_param { nms_threshold: 0.7 eta: 0.9 }", [0, 2]),
        ([1, 2, 1, 3], "nms_param { nms_threshold: 0.25 }", [3, 0]),
        ([0, np.nan, 1, -1], "confidence_threshold: 0 nms_param { nms_threshold: 1 }", [2]),
    ],
)
def test_ssd_ties_limits_and_decay(
    scores: list[float], param: str, kept: list[int], tmp_path: Path
) -> None:
    assert (strips(tmp_path, scores, param)[:, 3] / 2).tolist() == kept


@pytest.mark.parametrize(
    ("param", "corners"),
    [
        ("code_type: CORNER_SIZE", [5, 0.5, 15, 1.5]),
        ("code_type: CORNER variance_encoded_in_target: true", [1, 1, 11, 2]),
    ],
)
def test_ssd_codings_that_opencv_lacks(param: str, corners: list[float], tmp_path: Path) -> None:
    assert strips(tmp_path, [1], param, codes=1).tolist() == [[0, 0, 1, *corners]]


def test_ssd_with_nothing_found_gives_a_row_for_each_image(tmp_path: Path) -> None:
    (table,) = ssd(images=2, confidence_threshold=1).run(tmp_path)
    assert table.tolist() == [[[[0, *[-1] * 6], [1, *[-1] * 6]]]]


def test_ssd_in_generated_c(tmp_path: Path) -> None:
    net = ssd(images=2)
    got = run_generated(net.save(tmp_path), "--target", "portable", inputs=list(net.feeds.values()))
    assert_outputs(got, opencv_detections(net, tmp_path))


def post_process(
    quantized: bool, background: int = 1, boxes: int = 80, **options: object
) -> TfliteModel:
    """Quantized scores take few values, so that many are equal."""
    m = TfliteModel()
    anchors = m.rng.uniform(0.2, 0.8, (boxes, 4)).astype(np.float32)
    scores = m.rng.uniform(0, 1, (1, boxes, CLASSES + background)).astype(np.float32)
    if quantized:
        operands = [
            m.input([1, boxes, 4], np.uint8, scale=0.02, zero_point=120),
            m.input((scores * 8).astype(np.uint8), scale=0.125),
            m.constant((anchors * 250).astype(np.uint8), scale=0.004),
        ]
    else:
        operands = [m.input([1, boxes, 6]), m.input(scores), m.constant(anchors)]
    options = {
        "max_detections": 12,
        "max_classes_per_detection": 1,
        "num_classes": CLASSES,
        "nms_score_threshold": 0.5,
        "nms_iou_threshold": 0.4,
        **{"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0},
        **options,
    }
    out = [m.tensor(np.float32) for _ in range(4)]
    m.output(*m.custom("TFLite_Detection_PostProcess", *operands, options=options, out=out))
    return m


@pytest.mark.parametrize(("quantized", "regular"), list(product([False, True], repeat=2)))
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"background": 0, "detections_per_class": 2},
        {"nms_score_threshold": 0.875, "boxes": 9},
        {"nms_score_threshold": 2.0},
    ],
    ids=str,
)
def test_post_process(quantized: bool, regular: bool, options: dict[str, Any]) -> None:
    m = post_process(quantized, use_regular_nms=regular, **options)
    want = oracle(m)
    if not regular:  # TensorFlow Lite leaves these rows as its memory happens to be.
        for array in want[:3]:
            array[0, int(want[3][0]) :] = 0
    assert_outputs(run(m), want)


@pytest.mark.parametrize(("per_box", "regular"), [(3, False), (6, False), (2, True)])
def test_post_process_with_several_classes_for_a_box(per_box: int, regular: bool) -> None:
    m = post_process(
        False, max_classes_per_detection=per_box, use_regular_nms=regular, max_detections=5
    )
    want, slots = oracle(m), np.arange(5 * per_box)
    for array in want[:3]:
        array[0, slots >= 5 if regular else slots % per_box >= CLASSES] = 0
    assert_outputs(run(m), want)


def test_post_process_refuses_an_unknown_option() -> None:
    assert "soft_nms_sigma" in refusal(post_process(False, soft_nms_sigma=0.5))


def test_top_k_of_each_type() -> None:
    m = TfliteModel()
    for dtype, count in product([np.float32, np.int8, np.uint8, np.int32, np.int64], [1, 7, 40]):
        x = m.input(m.rng.integers(-9, 9, (2, 3, 40)).astype(dtype))
        m.output(*m.TOPK_V2(x, count, out=[m.tensor(dtype), m.tensor(np.int32)]))
    check(m)


def test_top_k_ranks_nan_first_and_both_zeros_alike() -> None:
    m = TfliteModel()
    x = m.input(np.array([-0.0, -np.inf, 0, -np.nan, np.inf, -1e-40, -0.0, np.nan], np.float32))
    m.output(m.TOPK_V2(x, 8, out=[m.tensor(np.float32), m.tensor(np.int32)])[1])
    assert run(m)[0].tolist() == [3, 7, 4, 0, 2, 6, 5, 1]
