"""Step-by-step models of recorded play: regressors, and fits of the choice model."""
