% The named queries: categories that people ask about, defined on the effect properties of asp/vgdl/effects.lp.
% A query may use any predicate that this file defines. The rules follow the syntax of a bias file.

% deadly(K, Victim): a collision with K can remove Victim. An avatar that becomes another avatar survives.
deadly(K, Victim) :-
    pair_rule(K, Victim, Rule), would(Rule, removes(Victim)), not replaces_avatar(Rule, Victim).
deadly(K) :- deadly(K, A), avatar(A).

% pushable(K, Pusher): a collision with Pusher can push K.
pushable(K, Pusher) :- line(K, Pusher, F), form(F, _, Name), family(Name, push), acts(F, moves(patient)).
pushable(K) :- pushable(K, A), avatar(A).

% blocks(K, Mover): a collision with K can undo Mover's move. In the paper's dialect, it does unless a rule applies.
blocks(K, Mover) :- line(Mover, K, F), acts(F, (blocks(patient); else_blocks(patient))).
blocks(K, Mover) :- dialect(paper), kind(K), kind(Mover), not has_unconditional_rule(K, Mover).
blocks(K) :- blocks(K, A), avatar(A), not avatar(K).
blocks(K) :- obstacle(K).

% wins(K): a winning termination counts K.
wins(K) :- stated(G), outcome(G, win), counted(G, K, _).

pair_rule(K, Other, rule(K, Other, E)) :- rule(K, Other, E).
pair_rule(K, Other, rule(Other, K, E)) :- rule(Other, K, E).
replaces_avatar(rule(P, A, E), Victim) :-
    rule(P, A, E), avatar(Victim), would(rule(P, A, E), makes(Next)), avatar(Next).
has_unconditional_rule(K, Other) :- pair_rule(K, Other, Rule), not would(Rule, needs(_, _)).
