"""Evidence from observations, and the posterior over theories."""
