"""Abstractions of the game that the planners search."""
