"""Compilation of ground programs to Boolean circuits, and their bit-parallel evaluation."""
