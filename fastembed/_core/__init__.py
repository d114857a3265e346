"""Compiled loops over arrays. Callers validate; nothing here is public."""
