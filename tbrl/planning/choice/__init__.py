"""The choice model: the probability of each action of a player who follows noisily chosen subgoals."""
