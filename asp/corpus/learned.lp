% Biases that `tbrl learn-prior` selected from 86 games in 55 families, the largest gain first. Their weights
% were fitted together with those of weights.lp, as offsets to the base rates. A negative weight makes what it
% matches more probable. A gain is in nats of held-out log pseudo-likelihood per family.

visible(K) :- cue(K, _).
projectile(K) :- avatar(A), behaves(A, makes(K)).
makes_avatar(E) :-
    line(_, _, F), form(F, E, _), acts(F, makes(_)), names(F, _, K), avatar(K).
interacts(P, A; A, P) :- rule(P, A, E), not idle(rule(P, A, E)).
kills(A, K) :- avatar(A), line(A, K, F), acts(F, removes(patient)), not acts(F, makes(_)).
kills(A, K) :- avatar(A), line(K, A, F), acts(F, removes(agent)).
kills(A, K) :- avatar(A), line(A, K, F), acts(F, removes(patient)), names(F, _, New), not avatar(New).
consumes(A, K) :- avatar(A), line(K, A, F), acts(F, removes(patient)).
consumes(A, K) :- avatar(A), line(A, K, F), acts(F, removes(agent)).
pushes(A, K) :- avatar(A), line(K, A, F), acts(F, moves(patient)).
stops(A, K) :- avatar(A), line(A, K, F), acts(F, blocks(patient)).

% Each rule `P A > E` where it is one that moves P and A is not an avatar divides a theory's odds by 34.5.
% 95% interval 2.38 to 4.69, gain 1.64.
bias(rule_moves_a_not_avatar, "3.54", per_violation).
violated(rule_moves_a_not_avatar, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), acts(F, moves(patient)), not avatar(A).

% Each rule `P A > E` where it is one that makes an avatar multiplies a theory's odds by 49.4.
% 95% interval -4.48 to -3.31, gain 1.38.
bias(rule_makes_avatar, "-3.90", per_violation).
violated(rule_makes_avatar, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), makes_avatar(E).

% Each rule `P A > E` where it is not one that removes P, P is not fired by an avatar and A is not an avatar
% multiplies a theory's odds by 3.7.
% 95% interval -1.91 to -0.71, gain 1.32.
bias(rule_not_removes_p_not_projectile_a_not_avatar, "-1.31", per_violation).
violated(rule_not_removes_p_not_projectile_a_not_avatar, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), not acts(F, removes(patient)), not projectile(P), not avatar(A).

% Each termination that counts K where it is in a game whose avatar shoots, K is a visible kind other than an
% avatar and K is not clustered multiplies a theory's odds by 15.3.
% 95% interval -3.51 to -1.96, gain 1.25.
bias(goal_armed_k_visible_k_not_clustered, "-2.73", per_violation).
violated(goal_armed_k_visible_k_not_clustered, goal(K, L, O)) :-
    goal(K, L, O), projectile(_), visible(K), not cue(K, clustered).

% Each rule `P A > E` where it is not one that removes A, it is not one that blocks P and P is not clustered
% multiplies a theory's odds by 2.2.
% 95% interval -1.03 to -0.51, gain 1.10.
bias(rule_not_removes_agent_not_blocks_p_not_clustered, "-0.77", per_violation).
violated(rule_not_removes_agent_not_blocks_p_not_clustered, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), not acts(F, removes(agent)), not acts(F, blocks(patient)), not cue(P, clustered).

% Each collision of an avatar A with another kind K where K is a visible kind other than an avatar, K is not
% few (2 to 4), K is not seen to move and it is fatal to A divides a theory's odds by 12.1.
% 95% interval 1.69 to 3.28, gain 0.96.
bias(touch_k_visible_k_not_few_k_not_moved_kills, "2.49", per_violation).
violated(touch_k_visible_k_not_few_k_not_moved_kills, (A, K)) :-
    avatar(A), kind(K), not avatar(K), visible(K), not cue(K, few), not cue(K, moved), kills(A, K).

% Each rule `P A > E` where it is not one that removes A, it is not one that makes a sprite and A is fired by
% an avatar divides a theory's odds by 50.9.
% 95% interval 3.06 to 4.81, gain 0.92.
bias(rule_not_removes_agent_not_makes_a_projectile, "3.93", per_violation).
violated(rule_not_removes_agent_not_makes_a_projectile, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), not acts(F, removes(agent)), not acts(F, makes(_)), projectile(A).

% Each rule `P A > E` where it is a stepBack rule, P is not an avatar and P is not few (2 to 4) divides a
% theory's odds by 4.7.
% 95% interval 0.84 to 2.25, gain 0.82.
bias(rule_stepBack_p_not_avatar_p_not_few, "1.54", per_violation).
violated(rule_stepBack_p_not_avatar_p_not_few, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), Name = stepBack, not avatar(P), not cue(P, few).

% Each rule `P A > E` where it is not one that removes P, P is seen only after the start and A is not on the
% border divides a theory's odds by 120.3.
% 95% interval 3.52 to 6.05, gain 0.60.
bias(rule_not_removes_p_appeared_a_not_border, "4.79", per_violation).
violated(rule_not_removes_p_appeared_a_not_border, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), not acts(F, removes(patient)), cue(P, appeared), not cue(A, border).

% Each collision of an avatar A with another kind K where K is not several (5 to 19), K is not many (20 or
% more) and it is not one that blocks A multiplies a theory's odds by 4.2.
% 95% interval -2.31 to -0.56, gain 0.59.
bias(touch_k_not_several_k_not_many_not_stops, "-1.44", per_violation).
violated(touch_k_not_several_k_not_many_not_stops, (A, K)) :-
    avatar(A), kind(K), not avatar(K), not cue(K, several), not cue(K, many), not stops(A, K).

% Each collision of an avatar A with another kind K where it is not by an avatar that shoots, K is a visible
% kind other than an avatar, K is not many (20 or more) and it is covered by some rule multiplies a theory's
% odds by 3.7.
% 95% interval -1.97 to -0.67, gain 0.59.
bias(touch_not_armed_k_visible_k_not_many_interacts, "-1.32", per_violation).
violated(touch_not_armed_k_visible_k_not_many_interacts, (A, K)) :-
    avatar(A), kind(K), not avatar(K), not behaves(A, makes(_)), visible(K), not cue(K, many), interacts(A, K).

% Each collision of an avatar A with another kind K where it is not by an avatar that shoots, K is seen to
% move and it is not covered by some rule multiplies a theory's odds by 11.6.
% 95% interval -3.66 to -1.24, gain 0.58.
bias(touch_not_armed_k_moved_not_interacts, "-2.45", per_violation).
violated(touch_not_armed_k_moved_not_interacts, (A, K)) :-
    avatar(A), kind(K), not avatar(K), not behaves(A, makes(_)), cue(K, moved), not interacts(A, K).

% Each timeout where it is not a win multiplies a theory's odds by 8.4.
% 95% interval -2.54 to -1.72, gain 0.42.
bias(timeout_not_wins, "-2.13", per_violation).
violated(timeout_not_wins, timeout(T, O)) :-
    timeout(T, O), O != win.

% Each collision of an avatar A with another kind K where K is on the border and it is not covered by some
% rule divides a theory's odds by 33.8.
% 95% interval 1.78 to 5.25, gain 0.39.
bias(touch_k_border_not_interacts, "3.52", per_violation).
violated(touch_k_border_not_interacts, (A, K)) :-
    avatar(A), kind(K), not avatar(K), cue(K, border), not interacts(A, K).

% Each rule `P A > E` where it is one that blocks P and A is on the border multiplies a theory's odds by 4.3.
% 95% interval -1.90 to -1.04, gain 0.39.
bias(rule_blocks_a_border, "-1.47", per_violation).
violated(rule_blocks_a_border, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), acts(F, blocks(patient)), cue(A, border).

% Each rule `P A > E` where P is not an avatar, P is not lone and A is fired by an avatar multiplies a
% theory's odds by 8.8.
% 95% interval -2.62 to -1.73, gain 0.38.
bias(rule_p_not_avatar_p_not_lone_a_projectile, "-2.18", per_violation).
violated(rule_p_not_avatar_p_not_lone_a_projectile, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), not avatar(P), not cue(P, lone), projectile(A).

% Each collision of an avatar A with another kind K where it is by an avatar that shoots, K is not lone, K is
% not seen to approach the avatar and it is one that removes K divides a theory's odds by 3.5.
% 95% interval 0.58 to 1.89, gain 0.36.
bias(touch_armed_k_not_lone_k_not_approaches_consumes, "1.24", per_violation).
violated(touch_armed_k_not_lone_k_not_approaches_consumes, (A, K)) :-
    avatar(A), kind(K), not avatar(K), behaves(A, makes(_)), not cue(K, lone), not cue(K, approaches), consumes(A, K).

% Each rule `P A > E` where it is not one that makes a sprite and P is under other sprites divides a theory's
% odds by 29.4.
% 95% interval 1.39 to 5.37, gain 0.35.
bias(rule_not_makes_p_under, "3.38", per_violation).
violated(rule_not_makes_p_under, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), not acts(F, makes(_)), cue(P, under).

% Each rule `P A > E` where it is one that blocks P, A is not on the border and A is covering the level
% divides a theory's odds by 96.5.
% 95% interval 1.87 to 7.26, gain 0.34.
bias(rule_blocks_a_not_border_a_covers, "4.57", per_violation).
violated(rule_blocks_a_not_border_a_covers, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), acts(F, blocks(patient)), not cue(A, border), cue(A, covers).

% Each collision of an avatar A with another kind K where K is a visible kind other than an avatar, K is not
% lone and it is not one that blocks A multiplies a theory's odds by 2.6.
% 95% interval -1.59 to -0.32, gain 0.24.
bias(touch_k_visible_k_not_lone_not_stops, "-0.96", per_violation).
violated(touch_k_visible_k_not_lone_not_stops, (A, K)) :-
    avatar(A), kind(K), not avatar(K), visible(K), not cue(K, lone), not stops(A, K).

% Each termination that counts K where it is not at the limit 0 and K is not lone divides a theory's odds by
% 20.7.
% 95% interval 1.81 to 4.25, gain 0.24.
bias(goal_not_zero_k_not_lone, "3.03", per_violation).
violated(goal_not_zero_k_not_lone, goal(K, L, O)) :-
    goal(K, L, O), L != 0, not cue(K, lone).

% Each collision of an avatar A with another kind K where it is by an avatar that shoots, K is a visible kind
% other than an avatar, K is not few (2 to 4) and it is not one that moves K multiplies a theory's odds by
% 24.5.
% 95% interval -4.34 to -2.06, gain 0.23.
bias(touch_armed_k_visible_k_not_few_not_pushes, "-3.20", per_violation).
violated(touch_armed_k_visible_k_not_few_not_pushes, (A, K)) :-
    avatar(A), kind(K), not avatar(K), behaves(A, makes(_)), visible(K), not cue(K, few), not pushes(A, K).

% Each collision of an avatar A with another kind K where K is on the border and it is one that removes K
% divides a theory's odds by 20.9.
% 95% interval 1.82 to 4.26, gain 0.21.
bias(touch_k_border_consumes, "3.04", per_violation).
violated(touch_k_border_consumes, (A, K)) :-
    avatar(A), kind(K), not avatar(K), cue(K, border), consumes(A, K).

% Each collision of an avatar A with another kind K where K is seen only after the start, K is seen to move, K
% is not seen to approach the avatar and it is one that removes K multiplies a theory's odds by 6.7.
% 95% interval -3.28 to -0.52, gain 0.18.
bias(touch_k_appeared_k_moved_k_not_approaches_consumes, "-1.90", per_violation).
violated(touch_k_appeared_k_moved_k_not_approaches_consumes, (A, K)) :-
    avatar(A), kind(K), not avatar(K), cue(K, appeared), cue(K, moved), not cue(K, approaches), consumes(A, K).

% Each rule `P A > E` where it is one that removes P and it is between two sprites of one kind divides a
% theory's odds by 8.2.
% 95% interval 0.97 to 3.25, gain 0.15.
bias(rule_removes_self, "2.11", per_violation).
violated(rule_removes_self, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), acts(F, removes(patient)), P = A.

% Each termination that counts K where it is not a win and it is not at the limit 0 divides a theory's odds by
% 15.3.
% 95% interval 1.36 to 4.09, gain 0.14.
bias(goal_not_wins_not_zero, "2.73", per_violation).
violated(goal_not_wins_not_zero, goal(K, L, O)) :-
    goal(K, L, O), O != win, L != 0.

% Each collision of an avatar A with another kind K where K is not a visible kind other than an avatar and it
% is covered by some rule divides a theory's odds by 2.5.
% 95% interval 0.31 to 1.56, gain 0.14.
bias(touch_k_not_visible_interacts, "0.93", per_violation).
violated(touch_k_not_visible_interacts, (A, K)) :-
    avatar(A), kind(K), not avatar(K), not visible(K), interacts(A, K).

% Each rule `P A > E` where it is one that blocks P and A is an avatar divides a theory's odds by 15.3.
% 95% interval 1.55 to 3.90, gain 0.14.
bias(rule_blocks_a_avatar, "2.73", per_violation).
violated(rule_blocks_a_avatar, rule(P, A, E)) :-
    line(P, A, F), form(F, E, Name), acts(F, blocks(patient)), avatar(A).

% Each termination that counts K where it is not in a game whose avatar shoots, it is at the limit 0 and K is
% lone multiplies a theory's odds by 4.7.
% 95% interval -2.23 to -0.86, gain 0.13.
bias(goal_not_armed_zero_k_lone, "-1.54", per_violation).
violated(goal_not_armed_zero_k_lone, goal(K, L, O)) :-
    goal(K, L, O), not projectile(_), L = 0, cue(K, lone).

% Each collision of an avatar A with another kind K where K is several (5 to 19), K is clustered and it is
% fatal to A multiplies a theory's odds by 5.9.
% 95% interval -2.89 to -0.66, gain 0.12.
bias(touch_k_several_k_clustered_kills, "-1.77", per_violation).
violated(touch_k_several_k_clustered_kills, (A, K)) :-
    avatar(A), kind(K), not avatar(K), cue(K, several), cue(K, clustered), kills(A, K).

% Each termination that counts K where it is not a win and K is few (2 to 4) divides a theory's odds by 7.0.
% 95% interval 0.42 to 3.45, gain 0.07.
bias(goal_not_wins_k_few, "1.94", per_violation).
violated(goal_not_wins_k_few, goal(K, L, O)) :-
    goal(K, L, O), O != win, cue(K, few).

% Each termination that counts K where it is not a win and K is seen to approach the avatar divides a theory's
% odds by 7.7.
% 95% interval 0.56 to 3.53, gain 0.06.
bias(goal_not_wins_k_approaches, "2.04", per_violation).
violated(goal_not_wins_k_approaches, goal(K, L, O)) :-
    goal(K, L, O), O != win, cue(K, approaches).

% Each collision of an avatar A with another kind K where K is under other sprites and it is not fatal to A
% divides a theory's odds by 3.8.
% 95% interval 0.20 to 2.45, gain 0.06.
bias(touch_k_under_not_kills, "1.33", per_violation).
violated(touch_k_under_not_kills, (A, K)) :-
    avatar(A), kind(K), not avatar(K), cue(K, under), not kills(A, K).

% Each collision of an avatar A with another kind K where K is seen only after the start and it is one that
% blocks A divides a theory's odds by 5.3.
% 95% interval -0.01 to 3.36, gain 0.03.
bias(touch_k_appeared_stops, "1.67", per_violation).
violated(touch_k_appeared_stops, (A, K)) :-
    avatar(A), kind(K), not avatar(K), cue(K, appeared), stops(A, K).

% Each termination that counts K where K is on the border divides a theory's odds by 4.8.
% 95% interval -0.11 to 3.24, gain 0.03.
bias(goal_k_border, "1.57", per_violation).
violated(goal_k_border, goal(K, L, O)) :-
    goal(K, L, O), cue(K, border).

% Each collision of an avatar A with another kind K where K is on the border and it is one that moves K
% divides a theory's odds by 6.6.
% 95% interval 0.31 to 3.47, gain 0.02.
bias(touch_k_border_pushes, "1.89", per_violation).
violated(touch_k_border_pushes, (A, K)) :-
    avatar(A), kind(K), not avatar(K), cue(K, border), pushes(A, K).
