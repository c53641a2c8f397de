"""The growers and moves for ONNX."""
