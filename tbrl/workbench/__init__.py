"""Tools for inspecting a prior: `check`, `chains`, `theories`, `ask` and the sampler.

Import each from its own module. Only the sampler and `ask` load numpy. Prolog starts only to replay a record.
"""
