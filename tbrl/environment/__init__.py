"""The simulators that agents play, and the observations that they receive."""
