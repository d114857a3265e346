"""Limits that counting and training share."""

WIDEST_WINDOW = 10_000
