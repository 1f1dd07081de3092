"""The workbench's sampler of theories, which it shares with the agent."""

from tbrl.inference.sampling.sampler import sample

__all__ = ["sample"]
