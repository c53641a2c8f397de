"""The grower and moves for TFLite."""
