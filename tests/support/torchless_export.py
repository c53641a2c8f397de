"""Writes what export.py of docs/pytorch.md does, where PyTorch is too large to install."""

import numpy as np
import onnx

from support import Model, oracle

m = Model()
x = m.Relu(m.Conv(m.input("image", [1, 3, 16, 16]), m.weight(8, 3, 3, 3), m.weight(8)))
x = m.Reshape(x, [1, -1])
m.output(*m.Gemm(x, m.weight(10, 8 * 14 * 14), m.weight(10), transB=1, outputs=["scores"]))
onnx.save(m.proto(), "net.onnx", save_as_external_data=True, location="net.onnx.data")

np.save("image.npy", m.feeds[0])
np.save("scores.npy", oracle(m)[0])
m.feeds[0].tofile("image.raw")
