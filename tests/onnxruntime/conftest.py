import os

# ONNX Runtime reads this when it is imported. The tests need no network.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
