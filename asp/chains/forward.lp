% Forward causal chains: the statements that the avatar can trigger.
% Pouncy & Gershman (2022), Algorithm 1, read with Appendix B: a rule is attainable when its kinds can
% exist, one can move into the other, and any resource that it needs can be collected.
%
% forward(Item) holds for the statements in the chain, and for the steps between them:
%   exists(K)        a sprite of K can exist
%   moving(K)        it can move
%   meeting(P, A)    P and A can collide
%   holding(H, R)    H can have the resource R in its inventory
%   dwindling(K)     the count of K can decrease
%   multiplying(K)   the count of K can increase
% The sections on stacks and on sums define further steps.

forward(start).
forward(To) :- forward_link(From, Also, To, Why), forward(From), forward(Also), available(To).

% available(Item): a chain may contain Item. Of the candidate statements, only the theory's own are available.
available(Item) :- stated(Item).
available((exists(K); moving(K); dwindling(K); multiplying(K))) :- kind(K).
available(holding(H, R)) :- kind(H), kind(R).
available(meeting(P, A)) :- kind(P), kind(A).
available(meeting(P, A)) :- candidate(P, A, _), A = (eos; time).

% forward_link(From, Also, To, Why): From and Also together cause To. `start` is the empty premise.

% Links from the level and the sprite classes.
forward_link(start, start, exists(K), present) :- present(K).
forward_link(exists(K), start, moving(K), steered) :- avatar(K).
forward_link(exists(K), start, moving(K), self_propelled) :- behaves(K, moves).
forward_link(exists(K), start, dwindling(K), expires) :- behaves(K, expires).
forward_link(exists(S), start, multiplying(K), spawns) :- behaves(S, makes(K)).
forward_link(moving(S), start, moving(K), carries) :- behaves(S, makes(K)).
forward_link(multiplying(K), start, exists(K), made) :- kind(K).

% Two kinds collide when one can move into the other, or be created or placed on it.
forward_link(moving(P), exists(A), meeting(P, A), brought) :-
    available(meeting(P, A)), kind(A), not never_collide(P, A).
forward_link(moving(A), exists(P), meeting(P, A), brought) :-
    available(meeting(P, A)), kind(A), not never_collide(P, A).
forward_link(multiplying(P), exists(A), meeting(P, A), appears) :- collide_on_overlap(P, A).
forward_link(multiplying(A), exists(P), meeting(P, A), appears) :- collide_on_overlap(P, A).
forward_link(exists(P), exists(A), meeting(P, A), placed) :- collide_on_overlap(P, A), placed_together(P, A).
forward_link(moving(P), start, meeting(P, eos), brought) :- available(meeting(P, eos)).
forward_link(exists(P), start, meeting(P, time), timed) :- available(meeting(P, time)).

% In the paper's dialect only a move causes a collision. In the others, any overlap does.
collide_on_overlap(P, A) :- kind(P), kind(A), not never_collide(P, A), not dialect(paper).

% Stacks. In the paper's dialect a conversion's product collides with every sprite in its cell, even if
% neither kind can move. So the chain tracks which kinds can share a cell:
%   stacked(X, Y)     a collision or a conversion leaves X and Y in one cell; X <= Y
%   deposited(K, A)   a sprite moves onto A and is converted to K there
%   sliding(X, Y)     X can be pushed out of a cell that it shares with Y
%   convoy(X, Y)      X and Y can be pushed together, so they collide again in the next cell; X <= Y
%   scattered(K)      that second collision makes K, on top of any kind
% The link tables cover only the pairs that the candidate rules could ever stack.
stack_conversion(rule(P, A, E), P, A, K) :- dialect(paper), converts(rule(P, A, E), P, K).
convertible(P, K) :- stack_conversion(_, P, _, K).
separates(F) :- acts(F, (removes(patient); moves(patient); blocks(patient))).

% created_on(From, Also, K, Y, Why): From and Also create K in a cell that contains Y.
created_on(Rule, start, K, A, converted_on) :- stack_conversion(Rule, _, A, K).
created_on(converting(P, K), Stack, K, Y, replaced_in_stack) :- convertible(P, K), shares_cell(P, Y, Stack).
created_on(deposited(K, A), Stack, K, Y, deposited_on_stack) :-
    available(deposited(K, A)), shares_cell(A, Y, Stack).
created_on(scattered(K), exists(Y), K, Y, scattered_on) :- available(scattered(K)), kind(Y).
keeps_overlap(rule(P, A, E), P, A) :- dialect(paper), candidate(P, A, F), form(F, E, _), not separates(F).

% stack(X, Y, Step) maps both orders of a pair to one step. The stacks in a level exist from the start.
creation_pair(K, Y; Y, K) :- created_on(_, _, K, Y, _).
stackable(X, Y) :- creation_pair(X, Y).
stackable(P, A; A, P) :- keeps_overlap(_, P, A).
stack(X, Y, stacked(X, Y); Y, X, stacked(X, Y)) :- stackable(X, Y), X <= Y.
shares_cell(X, Y, Stack) :- stack(X, Y, Stack).
shares_cell(X, Y, start) :- placed_together(X, Y), dialect(paper).

% The avatar's kinds move before any push, and no sprite moves twice in a tick.
pushable_pair(P, A; A, P) :- stack_conversion(_, P, A, _), shares_cell(P, A, _), not avatar(P), not avatar(A).
convoy_step(X, Y, convoy(X, Y); Y, X, convoy(X, Y)) :- pushable_pair(X, Y), X <= Y.

available(Stack) :- stack(_, _, Stack).
available(deposited(K, A)) :- stack_conversion(_, _, A, K).
available(sliding(X, Y)) :- pushable_pair(X, Y).
available(Convoy) :- convoy_step(_, _, Convoy).
available(scattered(K)) :- stack_conversion(_, P, A, K), pushable_pair(P, A).

forward_link(From, Also, Stack, Why) :- created_on(From, Also, K, Y, Why), stack(K, Y, Stack).
forward_link(Rule, start, Stack, overlaps) :- keeps_overlap(Rule, P, A), stack(P, A, Stack).
forward_link(Stack, start, meeting(P, A), arrives) :- creation_pair(P, A), stack(P, A, Stack).
forward_link(Rule, moving(P), deposited(K, A), converts) :- stack_conversion(Rule, P, A, K).
forward_link(moving(X), Stack, sliding(X, Y), pushed) :- pushable_pair(X, Y), shares_cell(X, Y, Stack).
forward_link(sliding(X, Y), sliding(Y, X), convoy(X, Y), pushed) :- available(convoy(X, Y)).
forward_link(Rule, Convoy, scattered(K), converts) :- stack_conversion(Rule, P, A, K), convoy_step(P, A, Convoy).

% A collision fires the pair's rules.
forward_link(meeting(P, A), start, rule(P, A, E), fires) :-
    candidate(P, A, F), form(F, E, _), not would(rule(P, A, E), needs(_, _)).
forward_link(meeting(P, A), holding(H, R), rule(P, A, E), fires) :- would(rule(P, A, E), needs(H, R)).

% Links from a rule's effect.
forward_link(Rule, start, dwindling(K), removes) :- would(Rule, removes(K)).
forward_link(Rule, start, multiplying(K), makes) :- would(Rule, makes(K)).
forward_link(Rule, start, moving(K), moves) :- would(Rule, moves(K)).
forward_link(Rule, start, holding(H, R), gives) :- would(Rule, gives(H, R)).
forward_link(holding(P, R), exists(K), holding(K, R), inherits) :- avatar(P), avatar(K), kind(R), P != K.

% Links to a termination.
forward_link(Step, exists(K), goal(K, L, O), triggers) :- changes_count(Step, goal(K, L, O)).
forward_link(Step, start, goal_above(K, L, O), triggers) :- changes_count(Step, goal_above(K, L, O)).
forward_link(start, start, timeout(T, O), waits) :- candidate_termination(timeout(T, O)).

changes_count(dwindling(K), goal(K, L, O)) :- candidate_termination(goal(K, L, O)), not summed(goal(K, L, O)).
changes_count(multiplying(K), goal_above(K, L, O)) :-
    candidate_termination(goal_above(K, L, O)), not summed(goal_above(K, L, O)).

% Sums. A conversion between two kinds of one sum, such as the avatar's, preserves the sum. So for summands,
% destroying(K), creating(K) and converting(K, Product) refine dwindling(K) and multiplying(K).
changes_count(destroying(K), G) :- summed(G), G = goal(K, _, _).
changes_count(creating(K), G) :- summed(G), G = goal_above(K, _, _).
changes_count(converting(K, Product), G) :-
    summed(G), G = goal(K, _, _), conversion(K, Product), source(G, N), not summand(Product, N).
changes_count(converting(Original, K), G) :-
    summed(G), G = goal_above(K, _, _), conversion(Original, K), source(G, N), not summand(Original, N).

conversion(K, Product) :- converts(_, K, Product).
available((destroying(K); creating(K))) :- kind(K).
available(converting(K, Product)) :- conversion(K, Product).
sum_conversion(K, Product) :- conversion(K, Product), in_sum((K; Product)).

forward_link(Rule, start, destroying(K), removes) :- destroys(Rule, K).
forward_link(exists(K), start, destroying(K), expires) :- in_sum(K), behaves(K, expires).
forward_link(Rule, start, creating(K), makes) :- creates(Rule, K).
forward_link(exists(S), start, creating(K), spawns) :- in_sum(K), behaves(S, makes(K)).
forward_link(Rule, start, converting(K, Product), converts) :-
    converts(Rule, K, Product), sum_conversion(K, Product).
forward_link(Rule, start, converting(P, K), converts) :- stack_conversion(Rule, P, _, K).

% A statement about a parent kind is attainable if it is attainable for one of the leaves.
attainable(Item) :- forward(Item), stated(Item).
attainable(Item) :- source(Item, N), source(Other, N), forward(Other).
