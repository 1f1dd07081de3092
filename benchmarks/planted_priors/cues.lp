% Three graded biases on what a player can see.
bias(movers_spare_the_avatar, "1.5", per_violation).
violated(movers_spare_the_avatar, rule(P, A, E)) :-
    rule(P, A, E), avatar(P), cue(A, moved), would(rule(P, A, E), removes(P)).

bias(borders_block, -2, per_violation).
violated(borders_block, rule(P, A, E)) :- line(P, A, F), form(F, E, _), acts(F, blocks(patient)), cue(A, border).

bias(lone_goals, "-1.5", per_violation).
violated(lone_goals, goal(K, L, win)) :- goal(K, L, win), cue(K, lone).
