"""Limits on input size. Each is far above the size of any published game."""

MAX_FILE_BYTES = 2_000_000
MAX_LINE_LENGTH = 2_000
MAX_KINDS = 500
MAX_NESTING_DEPTH = 20
MAX_RULES = 5_000
MAX_TERMINATIONS = 200
MAX_EXPANDED_RULES = 20_000
"""Statements that the biases evaluate, after each parent kind is expanded to its leaves."""
MAX_MAGNITUDE = 1_000_000_000
MAX_LEVEL_SIDE = 1_000
MAX_LEVEL_SPRITES = 250_000

MAX_AGENT_KINDS = 100
"""Kinds that can appear while an agent plays. Its hypothesis space is quadratic in their number."""
MAX_AGENT_CELLS = 160_000
MAX_AGENT_CELLS_TIMES_SPRITES = 400_000_000
"""The planner has options for each sprite, and each search takes time linear in the cell count."""
