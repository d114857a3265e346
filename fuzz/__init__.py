"""Fuzz targets. Each module has `seeds()`, and `check(data, folder)`, which raises on a fault."""

TARGETS = ("text", "vectors", "facebook", "tables", "arpa", "model_bytes", "model_state")
