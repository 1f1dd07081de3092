% The vocabulary of the causal chains and the biases.
%
% Input. A form F is an effect with its parameters. Kinds are strings, and parents are expanded to leaves.
#defined dialect/1.          % dialect(paper | gvgai | empa | colas | py_vgdl)
#defined kind/1.             % kind(K): the SpriteSet declares K
#defined avatar/1.           % avatar(K): the player controls K
#defined class/2.            % class(K, "Passive")
#defined colour/2.           % colour(K, "red")
#defined behaves/2.          % behaves(K, moves | expires | makes(Other)): K's behaviour without a collision
#defined trait/3.            % trait(K, Parameter, Other): a parameter of K's class names the kind Other
#defined present/1.          % present(K): a level places K, so it can exist without being created
#defined placed_together/2.  % placed_together(K, Other): a level places both in one cell
#defined cue/2.              % cue(K, lone | border | moved | ...): what frames show of K
#defined form/3.             % form(F, Effect, Name), such as form(7, transformTo("coin"), transformTo)
#defined setting/3.          % setting(F, Parameter, Value)
#defined candidate/3.        % candidate(Patient, Agent, F): a candidate rule
#defined line/3.             % line(Patient, Agent, F): a rule that the theory has
#defined candidate_termination/1.  % candidate_termination(G): a candidate termination, as one of the next three terms
#defined goal/3.             % goal(K, Limit, win | loss): the game ends when at most Limit of K are left
#defined goal_above/3.       % goal_above(K, Limit, win | loss): ... when there are at least Limit
#defined timeout/2.          % timeout(Ticks, win | loss)
#defined distinguishes/1.    % distinguishes(G): the termination also tests the number of distinct kinds
#defined rule_source/4.      % rule_source(Patient, Agent, F, N): statement N expands to this rule, among others
#defined source/2.           % source(Item, N): the same for a termination, and derived below for a rule
#defined obstacle/1.         % obstacle(K): K has been observed to block
#defined reads/1.            % reads(Predicate): some bias reads it, so it must be derived

% The theory's statements.
rule(P, A, E) :- line(P, A, F), form(F, E, _).
points(P, A, V) :- line(P, A, F), pays(F, V).
rule_family(P, A, Family) :- reads(rule_family), line(P, A, F), form(F, _, Name), family(Name, Family).

source(rule(P, A, E), N) :- rule_source(P, A, F, N), form(F, E, _).

stated(rule(P, A, E)) :- rule(P, A, E).
stated(goal(K, L, O)) :- goal(K, L, O).
stated(goal_above(K, L, O)) :- goal_above(K, L, O).
stated(timeout(T, O)) :- timeout(T, O).

outcome(goal(K, L, O), O) :- candidate_termination(goal(K, L, O)).
outcome(goal_above(K, L, O), O) :- candidate_termination(goal_above(K, L, O)).
outcome(timeout(T, O), O) :- candidate_termination(timeout(T, O)).

counted(goal(K, L, O), K, L) :- candidate_termination(goal(K, L, O)).
counted(goal_above(K, L, O), K, L) :- candidate_termination(goal_above(K, L, O)).

% The effect properties of each form, from asp/vgdl/effects.lp.
acts(F, What) :- form(F, _, Name), does(Name, What), dialect(D), not does_not_in(Name, D, What).
acts(F, What) :- form(F, _, Name), dialect(D), does_in(Name, D, What).
acts(F, What) :- form(F, _, Name), does_if(Name, Flag, What), setting(F, Flag, V), V != false.
acts(F, What) :- delayed(F, Name), does(Name, What).
delayed(F, Later) :- form(F, _, Name), does(Name, delays(Parameter)), setting(F, Parameter, Later).

accepts(F, Parameter, Type) :- form(F, _, Name), dialect(D), takes(Name, D, Parameter, Type, _).
accepts(F, Parameter, Type) :- form(F, _, _), dialect(D), every_rule_takes(D, Parameter, Type, _).
accepts(F, Parameter, Type) :- candidate(_, time, F), dialect(D), timed_rule_takes(D, Parameter, Type, _).
accepts(F, Parameter, Type) :- delayed(F, Name), dialect(D), takes(Name, D, Parameter, Type, _).

pays(F, V) :- acts(F, pays(Parameter)), setting(F, Parameter, V), V != 0.
pays(F, V) :- setting(F, scoreChange, V), V != 0.

% condition(F, patient | agent, Resource, at_least | at_most, Limit)
condition(F, Holder, R, Bound, L) :- acts(F, needs(Holder, Who, Bound)), setting(F, Who, R), threshold(F, L).
threshold(F, L) :- setting(F, limit, L).
threshold(F, L) :- acts(F, measures(Parameter)), setting(F, Parameter, L).

% role(P, A, F, Who, K): in the candidate rule, K is the patient, the agent or the value of the parameter Who.
% would(Rule, Property) covers every candidate rule, so join it with rule/3 or stated/1.
role(P, A, F, patient, P) :- candidate(P, A, F).
role(P, A, F, agent, A) :- candidate(P, A, F).
role(P, A, F, Who, K) :- candidate(P, A, F), names(F, Who, K).
names(F, Who, K) :- accepts(F, Who, (kind; kinds)), setting(F, Who, K).

would(rule(P, A, E), removes(K)) :- acts(F, removes(Who)), form(F, E, _), role(P, A, F, Who, K).
would(rule(P, A, E), makes(K)) :- acts(F, makes(Who)), form(F, E, _), role(P, A, F, Who, K).
would(rule(P, A, E), moves(K)) :- acts(F, moves(Who)), form(F, E, _), role(P, A, F, Who, K).
would(rule(P, A, E), gives(H, R)) :-
    acts(F, gives(Holder, Who)), form(F, E, _), role(P, A, F, Holder, H), role(P, A, F, Who, R).
would(rule(P, A, E), needs(H, R)) :-
    condition(F, Holder, R, at_least, L), L > 0, form(F, E, _), role(P, A, F, Holder, H).

% A termination on several kinds tests the sum of their counts, which a conversion between them preserves.
summed(G) :- counted(G, _, _), source(G, N), source(Other, N), Other != G, not distinguishes(G).
summand(K, N) :- source(G, N), counted(G, K, _).
% K is a summand of some candidate termination.
in_sum(K) :- counted(G, K, _), summed(G).

% A rule's effect on a summand: it converts it to Product, or else destroys or creates it.
substitutes(F, Who, By) :- form(F, _, Name), replaces(Name, Who, By).
substitutes(F, Who, By) :- delayed(F, Name), replaces(Name, Who, By).
converts(rule(P, A, E), K, Product) :-
    substitutes(F, Who, By), form(F, E, _), role(P, A, F, Who, K), names(F, By, Product).
destroys(rule(P, A, E), K) :-
    in_sum(K), role(P, A, F, Who, K), acts(F, removes(Who)), not substitutes(F, Who, _), form(F, E, _).
creates(rule(P, A, E), K) :-
    in_sum(K), role(P, A, F, Who, K), acts(F, makes(Who)), not substitutes(F, _, Who), form(F, E, _).

% There is only one avatar at a time, so its kinds never collide.
never_collide(P, A) :- avatar(P), avatar(A).

% In a dialect where sprites overlap by default, a `nothing` rule has no effect, and the biases ignore it.
idle(rule(P, A, nothing)) :- rule(P, A, nothing), not dialect(paper).
