"""The generators of candidate subgoals. They propose and estimate, and only the objective ranks."""
