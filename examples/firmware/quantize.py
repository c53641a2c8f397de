#!/usr/bin/env python3
"""Write digits.tflite: the network of examples/digits, with int8 weights and activations.

Needs tensorflow, onnx and scikit-learn.
"""

from pathlib import Path

import numpy as np
import onnx
import tensorflow as tf
from sklearn.datasets import load_digits

FOLDER = Path(__file__).parent
FULL_INK = 16
TRAINING_COUNT = 1437


def read_layers() -> list[list[tf.Tensor]]:
    """The weights and the bias of each."""
    graph = onnx.load(FOLDER.parent / "digits" / "digits.onnx").graph
    arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    nodes = [node for node in graph.node if node.op_type in ("Conv", "Gemm")]
    return [[tf.constant(arrays[name]) for name in node.input[1:]] for node in nodes]


def convert(calibration: tf.Tensor) -> bytes:
    *convolutions, (dense, dense_bias) = read_layers()

    def network(image: tf.Tensor) -> tf.Tensor:
        x = image
        for index, (weights, bias) in enumerate(convolutions):
            x = tf.nn.conv2d(x, tf.transpose(weights, (2, 3, 1, 0)), 1, "SAME") + bias
            x = tf.nn.max_pool2d(tf.nn.relu(x, f"conv{index}"), 2, 2, "VALID", name=f"pool{index}")
        channels_last = tf.transpose(tf.reshape(dense, (10, -1, 2, 2)), (2, 3, 1, 0))
        x = tf.reshape(x, (1, -1), "flat") @ tf.reshape(channels_last, (-1, 10))
        return tf.nn.softmax(tf.add(x, dense_bias, "dense"))

    traced = tf.function(network).get_concrete_function(tf.TensorSpec((1, 8, 8, 1), name="image"))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([image] for image in calibration)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def main() -> None:
    data = load_digits()
    images = (data.images / FULL_INK).astype(np.float32).reshape(-1, 1, 8, 8, 1)
    model = convert(images[:TRAINING_COUNT])
    (FOLDER / "digits.tflite").write_bytes(model)

    interpreter = tf.lite.Interpreter(model_content=model)
    interpreter.allocate_tensors()
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    scale, zero_point = source["quantization"]
    right = 0
    for image, label in zip(images[TRAINING_COUNT:], data.target[TRAINING_COUNT:], strict=True):
        interpreter.set_tensor(source["index"], np.int8(np.round(image / scale) + zero_point))
        interpreter.invoke()
        right += interpreter.get_tensor(result["index"]).argmax() == label
    print(f"{right} of {len(images) - TRAINING_COUNT} held-out digits are right")


if __name__ == "__main__":
    main()
