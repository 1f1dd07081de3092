"""The papers' experiments, and fitting to recorded play. They need the `studies` extra."""
