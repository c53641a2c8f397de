"""The operators of ai.onnx.ml against onnxruntime, on seeded models."""

from typing import Any

import numpy as np
import onnx
import pytest
from onnx import helper
from support import (
    Array,
    Model,
    assert_outputs,
    check,
    check_generated,
    oracle,
    refusal,
    run,
)

ML = "ai.onnx.ml"
MODES = [f"BRANCH_{name}" for name in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")]
TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO")
FEATURES, TREES, TESTS = 4, 5, 7
NODES = 2 * TESTS + 1

Attributes = dict[str, Any]


def at_opset(m: Model, version: int) -> onnx.ModelProto:
    """With no opset of the default domain, as converters write such models."""
    proto = m.proto()
    del proto.opset_import[:]
    proto.opset_import.append(helper.make_opsetid(ML, version))
    return proto


def grid(m: Model, dtype: type = np.float32) -> str:
    """Few distinct values, so that rows often equal a threshold. Some are missing."""
    rows = m.rng.choice([-1, 0, 1, 2, np.nan], (60, FEATURES))
    return m.input("x", (np.nan_to_num(rows) if dtype is np.int64 else rows).astype(dtype))


def floats(m: Model, count: int) -> list[float]:
    return [float(number) for number in m.random(count)]


def forest(m: Model, prefix: str, targets: list[int], positive: bool = False) -> Attributes:
    """Full trees whose nodes are listed level by level. Each leaf votes for each target."""
    ids, count = np.tile(np.arange(NODES), TREES), TREES * NODES
    trees = np.repeat(np.arange(TREES), NODES)
    leaves = np.repeat(np.flatnonzero(ids >= TESTS), len(targets))
    weights = m.rng.uniform(0.01, 0.95 / TREES, len(leaves)) if positive else m.random(len(leaves))
    lists = {
        "nodes_treeids": trees,
        "nodes_nodeids": ids,
        "nodes_featureids": m.rng.integers(0, FEATURES, count),
        "nodes_values": m.rng.integers(0, 2, count).astype(float),
        "nodes_modes": np.where(ids < TESTS, m.rng.choice(MODES, count), "LEAF"),
        "nodes_truenodeids": np.where(ids < TESTS, 2 * ids + 1, 0),
        "nodes_falsenodeids": np.where(ids < TESTS, 2 * ids + 2, 0),
        "nodes_missing_value_tracks_true": m.rng.integers(0, 2, count),
        f"{prefix}_treeids": trees[leaves],
        f"{prefix}_nodeids": ids[leaves],
        f"{prefix}_ids": np.resize(targets, len(leaves)),
        f"{prefix}_weights": weights,
    }
    return {"domain": ML} | {name: values.tolist() for name, values in lists.items()}


def regressors(dtype: type) -> Model:
    m = Model()
    x = grid(m, dtype)
    for how in ("SUM", "AVERAGE", "MIN", "MAX"):
        for targets, base in (([0], [0.5]), ([0, 2], [0.5, 0.0, -2.0])):
            trees, count = forest(m, "target", targets) | {"base_values": base}, len(base)
            m.output(m.TreeEnsembleRegressor(x, n_targets=count, aggregate_function=how, **trees))
    trees = forest(m, "target", [0, 2])
    for transform in TRANSFORMS:
        m.output(m.TreeEnsembleRegressor(x, n_targets=3, post_transform=transform, **trees))
    return m


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tree_regressors(dtype: type) -> None:
    m = regressors(dtype)
    check(at_opset(m, 3), inputs=m.feeds)


def test_trees_in_generated_code() -> None:
    check_generated(regressors(np.float32), "--target", "portable")


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_tree_classifiers(transform: str, dtype: type) -> None:
    m = Model()
    x = grid(m, dtype)
    for targets, bases in (([0], 0), ([0], 1), ([1], 0), ([0, 1, 2], 0), ([0, 1, 2], 3)):
        is_margin = targets != [0] or transform != "NONE"
        for positive in (False, True) if is_margin else (False,):
            trees = forest(m, "class", targets, positive)
            trees["classlabels_int64s"] = [7, 3, 5][: max(len(targets), 2)]
            trees["base_values"] = [0.05, -0.1, 0.02][:bases] or None
            m.output(*m.TreeEnsembleClassifier(x, post_transform=transform, outputs=2, **trees))
    check(m)


def test_one_score_without_negative_weights_is_a_probability() -> None:
    """As in scikit-learn's forests of two classes. onnxruntime 1.26 gives [-p, p]."""
    m = Model()
    trees = forest(m, "class", [0], positive=True)
    m.output(*m.TreeEnsembleClassifier(grid(m), classlabels_int64s=[7, 3], outputs=2, **trees))
    p = oracle(m)[1][:, 1]
    assert p.min() < 0.5 < p.max()
    assert_outputs(run(m), [np.where(p > 0.5, 3, 7), np.stack([1 - p, p], 1)])


def test_two_classes_with_a_score_each_give_the_higher() -> None:
    """onnxruntime asks only whether the second score is positive."""
    m = Model()
    trees = forest(m, "class", [0, 1], positive=True)
    m.output(*m.TreeEnsembleClassifier(grid(m), classlabels_int64s=[7, 3], outputs=2, **trees))
    scores = oracle(m)[1]
    assert_outputs(run(m), [np.array([7, 3])[scores.argmax(1)], scores])


def test_probit() -> None:
    m = Model()
    x = m.input("x", np.array([[0.01], [0.2], [0.5], [0.7], [0.999]], np.float32))
    y = m.LinearRegressor(
        x, coefficients=[1.0], intercepts=[0.0], targets=1, post_transform="PROBIT", domain=ML
    )
    check(m.output(y))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ensemble_with_sets_and_shared_leaves(dtype: type) -> None:
    m = Model()
    x = grid(m, dtype)
    for how in range(4):
        y = m.TreeEnsemble(
            x,
            domain=ML,
            n_targets=2,
            aggregate_function=how,
            tree_roots=[0, 3],
            nodes_modes=np.array([6, 0, 6, 3], np.uint8),
            nodes_featureids=[0, 1, 2, 3],
            nodes_splits=np.array([0, 0.5, 0, 0], dtype),
            nodes_truenodeids=[1, 0, 2, 4],
            nodes_trueleafs=[0, 1, 1, 1],
            nodes_falsenodeids=[2, 1, 3, 1],
            nodes_falseleafs=[0, 1, 1, 1],
            nodes_missing_value_tracks_true=[0, 1, 0, 1],
            membership_values=np.array([-1, 2, 1, np.nan, 0, np.nan], dtype),
            leaf_targetids=[0, 1, 0, 1, 0],
            leaf_weights=m.random(5, dtype=dtype),
        )
        m.output(y)
    check(at_opset(m, 5), inputs=m.feeds)


@pytest.mark.parametrize(
    ("name", "place", "value", "cause"),
    [
        ("nodes_truenodeids", 1, 0, "has a cycle"),
        ("nodes_falsenodeids", 2, 99, "tree 0 has no node 99"),
        ("nodes_featureids", 0, FEATURES, "feature 4, but there are 4"),
        ("nodes_nodeids", 1, 0, "has node 0 twice"),
        ("nodes_modes", 0, "BRANCH_ODD", "BRANCH_ODD"),
        ("target_ids", 0, 1, "target 1, but there are 1"),
        ("target_ids", 0, -1, "the index -1"),
    ],
)
def test_broken_trees_are_refused(name: str, place: int, value: object, cause: str) -> None:
    m = Model()
    trees = forest(m, "target", [0])
    trees[name][place] = value
    assert cause in refusal(m.output(m.TreeEnsembleRegressor(grid(m), n_targets=1, **trees)))


def test_string_labels_are_refused() -> None:
    m = Model()
    trees = forest(m, "class", [0])
    m.output(m.TreeEnsembleClassifier(grid(m), classlabels_strings=["no", "yes"], **trees))
    assert "'classlabels_strings' are not supported; train or export" in refusal(m)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_linear_models(transform: str) -> None:
    m = Model()
    x = m.input("x", [20, FEATURES])
    for count in (1, 2, 3):
        model: Attributes = {"domain": ML, "post_transform": transform}
        model |= {"coefficients": floats(m, count * FEATURES), "intercepts": floats(m, count)}
        labels = [7, 3, 5][: max(count, 2)]
        m.output(*m.LinearClassifier(x, classlabels_ints=labels, outputs=2, **model))
        if count > 1 or transform == "NONE":
            m.output(m.LinearRegressor(x, targets=count, **model))
    check(m)


def machines(kernel: str) -> Model:
    m = Model()
    x = m.input("x", [20, FEATURES])
    for sizes in ([3, 2], [2, 3, 1, 2]):
        classes, vectors, pairs = len(sizes), sum(sizes), len(sizes) * (len(sizes) - 1) // 2
        shared: Attributes = {"domain": ML, "kernel_type": kernel, "kernel_params": [0.3, 0.5, 3.0]}
        shared["support_vectors"] = floats(m, vectors * FEATURES)
        model = shared | {"coefficients": floats(m, (classes - 1) * vectors)}
        model |= {"vectors_per_class": sizes, "classlabels_ints": [7, 3, 5, 1][:classes]}
        model["rho"] = floats(m, pairs)
        m.output(*m.SVMClassifier(x, outputs=2, **model))
        model |= {"prob_a": floats(m, pairs), "prob_b": floats(m, pairs)}
        m.output(*m.SVMClassifier(x, outputs=2, **model))
        shared |= {"coefficients": floats(m, vectors), "rho": [0.1], "n_supports": vectors}
        m.output(m.SVMRegressor(x, one_class=classes // 4, **shared))
    plain: Attributes = {"domain": ML, "rho": [0.3], "kernel_params": [0.0, 0.0, 0.0]}
    m.output(m.SVMRegressor(x, coefficients=floats(m, FEATURES), n_supports=0, **plain))
    plain |= {"coefficients": floats(m, 3 * FEATURES), "classlabels_ints": [7, 3, 5]}
    return m.output(*m.SVMClassifier(x, outputs=2, **plain))


@pytest.mark.parametrize("kernel", ["LINEAR", "POLY", "RBF", "SIGMOID"])
def test_support_vector_machines(kernel: str) -> None:
    check(machines(kernel))


def test_machines_in_generated_code() -> None:
    check_generated(machines("RBF"), "--target", "portable")


def test_features() -> None:
    m = Model()
    gaps, whole = grid(m), m.input("whole", [5, 3], np.int64)
    rows: Array = m.random(5, FEATURES) * np.arange(5, dtype=np.float32)[:, None]
    x = m.input("rows", rows)
    cases: list[tuple[str, list[Any], Attributes]] = [
        ("Scaler", [x], {"offset": floats(m, FEATURES), "scale": floats(m, FEATURES)}),
        ("Scaler", [whole], {"offset": [1.5], "scale": [0.5]}),
        *[("Normalizer", [x], {"norm": norm}) for norm in ("MAX", "L1", "L2")],
        ("Binarizer", [x], {"threshold": 0.0}),
        ("Imputer", [gaps], {"imputed_value_floats": floats(m, 4), "replaced_value_float": np.nan}),
        ("Imputer", [whole], {"imputed_value_int64s": [-5], "replaced_value_int64": 2}),
        ("OneHotEncoder", [whole], {"cats_int64s": [8, 2, 0]}),
        ("OneHotEncoder", [whole], {"cats_int64s": list(range(10)), "zeros": 0}),
        ("LabelEncoder", [whole], {"keys_int64s": [8, 2], "values_floats": [0.5, 1.5]}),
        ("LabelEncoder", [gaps], {"keys_floats": [1.0, np.nan], "values_int64s": [4, 9]}),
        ("ArrayFeatureExtractor", [x, [[3], [0]]], {}),
        ("FeatureVectorizer", [x, x], {"inputdimensions": [2, 6]}),
    ]
    for op, operands, attributes in cases:
        m.output(m.node(op, *operands, domain=ML, **attributes))
    check(at_opset(m, 4), inputs=m.feeds)


def test_a_zip_map_is_an_array() -> None:
    m = Model()
    m.output(m.ZipMap(m.input("x", [3, 2]), classlabels_strings=["no", "yes"], domain=ML))
    assert_outputs(run(m), m.feeds)
