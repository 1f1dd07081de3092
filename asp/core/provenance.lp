% Provenance: the statements that the derivation of each violation uses.
%
% Input: body_atom(Head, Atom) for each positive body atom of a bias rule whose body holds.
#defined body_atom/2.

supported_by(violated(B, Why), Atom) :- body_atom(violated(B, Why), Atom).
supported_by(V, Further) :- supported_by(V, Atom), body_atom(Atom, Further).

atom_source((Item; stated(Item)), N) :- source(Item, N).
atom_source(line(P, A, F), N) :- rule_source(P, A, F, N).
atom_source(points(P, A, V), N) :- rule_source(P, A, F, N), pays(F, V).
atom_source(rule_family(P, A, Family), N) :- rule_source(P, A, F, N), form(F, _, Name), family(Name, Family).

#show violated/2.
#show source/2.
#show violation_source(B, Why, N) : supported_by(violated(B, Why), Atom), atom_source(Atom, N).
