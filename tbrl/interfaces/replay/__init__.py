"""Replays of records, as an HTML page or a GIF."""
