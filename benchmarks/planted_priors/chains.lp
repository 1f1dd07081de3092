% A cost for each rule, and two biases that read the causal chains.
bias(few_rules, "0.6", per_violation).
violated(few_rules, rule(P, A, E)) :- rule(P, A, E).

bias(useful_rules, "-1.2", per_violation).
violated(useful_rules, rule(P, A, E)) :- rule(P, A, E), serves(rule(P, A, E), win).

bias(reachable_goals, "1.5", per_violation).
violated(reachable_goals, goal(K, L, O)) :- goal(K, L, O), not forward(goal(K, L, O)).
