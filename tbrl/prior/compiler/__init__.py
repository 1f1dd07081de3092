"""Parsing, validation and rewriting of bias files."""
