% A theory as any subset of a list of statements, so that one ground program scores every subset.
%
% Input: option(N, Atom) for each line/3 or termination atom that statement N expands to, and multi_atom(N) if
% there is more than one. chosen(N) says that the theory has statement N.
#defined option/2.
#defined multi_atom/1.

#external chosen(N) : option(N, _).
#external obstacle(K) : kind(K).

candidate(P, A, F) :- option(_, line(P, A, F)).
candidate_termination(goal(K, L, O)) :- option(_, goal(K, L, O)).
candidate_termination(goal_above(K, L, O)) :- option(_, goal_above(K, L, O)).
candidate_termination(timeout(T, O)) :- option(_, timeout(T, O)).

line(P, A, F) :- chosen(N), option(N, line(P, A, F)).
goal(K, L, O) :- chosen(N), option(N, goal(K, L, O)).
goal_above(K, L, O) :- chosen(N), option(N, goal_above(K, L, O)).
timeout(T, O) :- chosen(N), option(N, timeout(T, O)).

% An option may instead be a class of a kind.
class(K, C) :- chosen(N), option(N, class(K, C)).
behaves(K, B) :- chosen(N), option(N, behaves(K, B)).
trait(K, Parameter, Other) :- chosen(N), option(N, trait(K, Parameter, Other)).

rule_source(P, A, F, N) :- multi_atom(N), chosen(N), option(N, line(P, A, F)).
source(G, N) :- multi_atom(N), chosen(N), option(N, G), candidate_termination(G).
% A termination on one leaf shares its term with one on the leaf's parent, so it needs its own source/2 atom.
source(G, N) :- chosen(N), option(N, G), candidate_termination(G), option(Other, G), multi_atom(Other).
