% The SpriteSet declares every kind that a rule names: patient, agent, stype and resource.
% Pouncy & Gershman (2022), Table 5.
bias(rule_kinds_exist, 4).
violated(rule_kinds_exist, (K, "is undeclared in", rule(P, A, E))) :-
    rule(P, A, E), K = (P; A), not kind(K), K != eos, K != time, not idle(rule(P, A, E)).
violated(rule_kinds_exist, (K, "is undeclared in", rule(P, A, E))) :-
    line(P, A, F), form(F, E, _), names(F, _, K), not kind(K).
