"""Sequential Monte Carlo over theories, for marginal probabilities."""
