% Every rule and kind is in the reverse chain of some termination. Pouncy & Gershman (2022), Table 1.
% A kind that has been observed to block is exempt (section 2.5). A kind that merely has no rule is not.
bias(purpose, 3).
violated(purpose, rule(P, A, E)) :- rule(P, A, E), not serves(rule(P, A, E), _), not idle(rule(P, A, E)).
violated(purpose, (K, "serves no goal")) :- kind(K), not serves(kind(K), _), not obstacle(K).
