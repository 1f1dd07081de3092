"""Learning a prior from games: a search over short ASP clauses, scored by held-out pseudo-likelihood."""
