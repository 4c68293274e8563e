"""Learns textons by k-means, boosts trees on them, and writes both as one ONNX file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from sklearn.cluster import KMeans
from sklearn.ensemble import HistGradientBoostingClassifier

from detectors.context_crf.context import SCENE_CLASSES
from detectors.context_crf.textons import CELL, TEXTONS, Floats32, cell_features, filter_responses
from detectors.context_crf.training.scene_data import UNLABELLED, Scene

CELLS_A_CLASS = 2500
ROUNDS = 60


def train_scene_model(scenes: Sequence[Scene], path: Path) -> Path:
    random = np.random.default_rng(0)
    loaded = [scene.load() for scene in scenes]
    responses = np.concatenate(
        [random.choice(filter_responses(view).reshape(-1, 17), 60) for view, _ in loaded]
    )
    spread = responses.std(0)
    centres = KMeans(TEXTONS, max_iter=30, random_state=0).fit(responses / spread).cluster_centers_

    labels = np.concatenate([mask[CELL // 2 :: CELL, CELL // 2 :: CELL].ravel() for _, mask in loaded])
    cells = np.concatenate(
        [cell_features(view, spread, centres).reshape(mask.size // CELL**2, -1) for view, mask in loaded]
    )
    # Equal classes, because the rare ones (signs, streamers) are those that tell most about text.
    present = np.setdiff1d(labels, UNLABELLED)
    drawn = np.concatenate([random.permutation(np.flatnonzero(labels == k))[:CELLS_A_CLASS] for k in present])
    trees = HistGradientBoostingClassifier(
        learning_rate=0.2,
        max_iter=ROUNDS,
        max_leaf_nodes=12,
        min_samples_leaf=40,
        l2_regularization=10,
        max_features=0.15,
        max_bins=31,
        early_stopping=False,
        random_state=0,
    ).fit(cells[drawn], labels[drawn])
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(scene_graph(trees, spread, centres), path)
    return path


def scene_graph(
    trees: HistGradientBoostingClassifier, spread: Floats32, centres: Floats32
) -> onnx.ModelProto:
    """Classes that the trees never saw get probability 0."""
    # scikit-learn has no public view of these trees; a test compares the two predictions.
    tables = [tree.nodes for one_round in trees._predictors for tree in one_round]
    sizes = [len(table) for table in tables]
    nodes = np.concatenate(tables)
    roots = np.cumsum([0, *sizes[:-1]])
    is_leaf = nodes["is_leaf"].astype(bool)
    place = (
        np.where(is_leaf, np.cumsum(is_leaf), np.cumsum(~is_leaf)) - 1
    )  # ONNX numbers the two kinds apart.
    left, right = ((nodes[side] + np.repeat(roots, sizes))[~is_leaf] for side in ("left", "right"))
    ensemble = helper.make_node(
        "TreeEnsemble",
        ["features"],
        ["votes"],
        domain="ai.onnx.ml",
        n_targets=len(SCENE_CLASSES),
        tree_roots=place[roots[~is_leaf[roots]]].tolist(),
        nodes_featureids=nodes["feature_idx"][~is_leaf].tolist(),
        nodes_splits=numpy_helper.from_array(nodes["num_threshold"][~is_leaf].astype(np.float32)),
        nodes_modes=numpy_helper.from_array(np.zeros(len(left), np.uint8)),
        nodes_truenodeids=place[left].tolist(),
        nodes_trueleafs=is_leaf[left].astype(int).tolist(),
        nodes_falsenodeids=place[right].tolist(),
        nodes_falseleafs=is_leaf[right].astype(int).tolist(),
        leaf_targetids=np.repeat(np.resize(trees.classes_, len(tables)), sizes)[is_leaf].tolist(),
        leaf_weights=numpy_helper.from_array(nodes["value"][is_leaf].astype(np.float32)),
    )
    prior = np.full(len(SCENE_CLASSES), -1e4)
    prior[trees.classes_] = trees._baseline_prediction.ravel()
    constants = {"prior": prior, "spread": spread, "centres": centres}
    shapes = {"probabilities": [None, len(prior)], "spread": spread.shape, "centres": centres.shape}
    graph = helper.make_graph(
        [
            ensemble,
            helper.make_node("Add", ["votes", "prior"], ["logits"]),
            helper.make_node("Softmax", ["logits"], ["probabilities"]),
        ],
        "scene",
        [helper.make_tensor_value_info("features", onnx.TensorProto.FLOAT, [None, trees.n_features_in_])],
        [
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
            for name, shape in shapes.items()
        ],
        [numpy_helper.from_array(values.astype(np.float32), name) for name, values in constants.items()],
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 5)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)
