"""Search algorithms: best-first, width-based and MCTS."""
