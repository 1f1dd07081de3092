"""Adapters, which translate the observations and actions of Gymnasium environments."""
