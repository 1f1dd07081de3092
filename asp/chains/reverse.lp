% Reverse causal chains: the dependencies of a termination. Pouncy & Gershman (2022), Algorithm 2.
%
% reverse(win, Item) and reverse(loss, Item) hold for the terminations with that outcome, for the rules and
% the kind(K) items that they depend on, and for the steps between them: dwindling(K), multiplying(K),
% mover(K), and the steps of a sum that forward.lp defines.

reverse(O, G) :- stated(G), outcome(G, O).
reverse(G, G) :- reads(chain), stated(G), outcome(G, _).
reverse(Root, To) :- reverse(Root, From), reverse_link(From, To, Why), available(To).

% The chain of a single termination.
chain(G, Item) :- reads(chain), candidate_termination(G), reverse(G, Item).

available(kind(K)) :- kind(K).
available(mover(K)) :- avatar(K).
available(mover(K)) :- behaves(K, moves).
available(mover(K)) :- behaves(S, makes(K)), available(mover(S)).
available(mover(K)) :- stated(Rule), would(Rule, moves(K)).

% reverse_link(From, To, Why): From depends on To.

% A termination depends on everything that changes its count.
reverse_link(G, Step, counts) :- changes_count(Step, G).
reverse_link(dwindling(K), Rule, removes) :- would(Rule, removes(K)).
reverse_link(dwindling(K), kind(K), expires) :- behaves(K, expires).
reverse_link(multiplying(K), Rule, makes) :- would(Rule, makes(K)).
reverse_link(multiplying(K), kind(S), spawns) :- behaves(S, makes(K)).
reverse_link(destroying(K), Rule, removes) :- destroys(Rule, K).
reverse_link(destroying(K), kind(K), expires) :- in_sum(K), behaves(K, expires).
reverse_link(creating(K), Rule, makes) :- creates(Rule, K).
reverse_link(creating(K), kind(S), spawns) :- in_sum(K), behaves(S, makes(K)).
reverse_link(converting(K, Product), Rule, converts) :- converts(Rule, K, Product), sum_conversion(K, Product).

% A rule depends on the kinds that it names.
reverse_link(rule(P, A, E), kind(K), Who) :- role(P, A, F, Who, K), form(F, E, _).

% A kind depends on what makes it and, if it is a resource, on what collects it.
reverse_link(kind(K), multiplying(K), made) :- kind(K).
reverse_link(kind(R), Rule, collects) :- would(Rule, gives(_, R)).
reverse_link(kind(K), kind(Other), refers) :- trait(K, _, Other).

% A kind that can move depends on every rule that it is in: those that push, block or destroy it, and those by
% which it removes an obstacle.
reverse_link(kind(K), mover(K), moves) :- kind(K).
reverse_link(mover((P; A)), rule(P, A, E), meets) :- candidate(P, A, F), form(F, E, _).

% A statement about a parent kind serves an outcome if it does so for one of the leaves.
serves(Item, O) :- reverse(O, Item), O = (win; loss).
serves(Item, O) :- source(Item, N), source(Other, N), reverse(O, Other), O = (win; loss).

% For biases, a sum's chain also contains dwindling(K) or multiplying(K), though links use only their refinements.
refined(goal(K, L, O), dwindling(K)) :- summed(goal(K, L, O)), goal(K, L, O).
refined(goal_above(K, L, O), multiplying(K)) :- summed(goal_above(K, L, O)), goal_above(K, L, O).
chain(G, Step) :- reads(chain), refined(G, Step).
serves(Step, O) :- refined(G, Step), outcome(G, O).
