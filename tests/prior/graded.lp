% Graded biases whose violations are statements, tuples, chains, aggregates, facts and other violations.
bias(few_rules, "0.7", per_violation).
violated(few_rules, rule(P, A, E)) :- rule(P, A, E).

bias(every_kind_serves, 5, per_violation).
violated(every_kind_serves, K) :- kind(K), not serves(kind(K), _), not obstacle(K).

bias(many_goals, "-0.4", per_violation).
violated(many_goals, (K, O)) :- goal(K, _, O).
violated(many_goals, (K, win)) :- goal(K, _, loss).

bias(small_agents, 1, per_violation).
violated(small_agents, (A, N)) :- kind(A), N = 1..3, #count { P, E : rule(P, A, E) } > N.
violated(small_agents, (same; "same")) :- violated(few_rules, _).
violated(small_agents, K) :- avatar(K).
