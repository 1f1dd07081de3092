% An unordered pair of kinds has at most one effect, apart from blocking.
% Pouncy & Gershman (2022), Table 5.
bias(unique_effects, 4).
pair_effect(P, A, Name) :-
    line(P, A, F), form(F, E, Name), not acts(F, blocks(_)), not idle(rule(P, A, E)).
pair_effect(A, P, Name) :- pair_effect(P, A, Name).
violated(unique_effects, (P, "and", A, "have several effects")) :-
    pair_effect(P, A, One), pair_effect(P, A, Other), One < Other, P <= A.
