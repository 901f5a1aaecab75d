"""A model for use without Python. ``plan`` and ``formulas`` say what it computes; ``sql`` and ``onnx`` render that."""
