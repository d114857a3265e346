"""Opening paths, atomic writes and the model file."""
