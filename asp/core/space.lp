% The hypothesis space: any set of rules and terminations over the declared kinds.
%
% Input: guessable(F) for each form that is a candidate on every pair, offered(P, A, F) for a form on one pair,
% guessable_on(P, F) for a form on one patient, and limit(L) for each termination limit.
% Observed statements are further candidate/3 and candidate_termination/1 facts, whatever their form.
#defined guessable/1.
#defined guessable_on/2.
#defined offered/3.
#defined next_form/2.  % the form that replaces an offered one whose third kind is invalid
#defined observed/3.  % an observed rule
#defined limit/1.
#defined assumed_static/1.  % no rule is guessed between two such kinds
#defined has_avatar_parent/0.  % the avatar's kinds are the only leaves of some parent
#defined listed_rules_only/0.  % the input's candidate/3 facts are the only candidate rules

% Generate
offered(P, A, F) :- not listed_rules_only, kind(P), kind(A), guessable(F), not static_pair(P, A).
offered(P, A, F) :- not listed_rules_only, guessable_on(P, F), kind(A).
offered(P, A, Next) :- offered(P, A, F), invalid_product(P, F), next_form(F, Next).
candidate(P, A, F) :-
    offered(P, A, F), not invalid_product(P, F), not shadowed(P, A, F),
    not never_collide(P, A), not static_pair(P, A).
static_pair(P, A) :- assumed_static(P), assumed_static(A).
{ line(P, A, F) } :- candidate(P, A, F).

candidate_termination(goal(K, L, O)) :- kind(K), limit(L), O = (win; loss).
{ goal(K, L, O) } :- candidate_termination(goal(K, L, O)).
{ goal_above(K, L, O) } :- candidate_termination(goal_above(K, L, O)).
{ timeout(T, O) } :- candidate_termination(timeout(T, O)).

% No rule makes its patient's own kind, and only a rule on an avatar makes an avatar.
produced_kind(F, K) :- acts(F, makes(Who)), setting(F, Who, K).
invalid_product(K, F) :- produced_kind(F, K).
invalid_product(P, F) :- produced_kind(F, K), avatar(K), kind(P), not avatar(P).

% Chains identify a rule by its effect term, so a candidate with a threshold above 0 would make an observed rule
% with the same term and no threshold appear to need the resource.
shadowed(P, A, F) :-
    observed(P, A, Observed), condition(Observed, _, _, at_least, L), L <= 0, form(Observed, E, _), form(F, E, _).

% Test: the avatar's kinds are counted together, so they share their terminations.
:- has_avatar_parent, goal(K, L, O), avatar(K), avatar(Other), not goal(Other, L, O), not seen(goal(K, L, O)).
source(goal(K, L, O), avatar_group(L, O)) :-
    has_avatar_parent, goal(K, L, O), avatar(K), avatar(Other), Other != K, not seen(goal(K, L, O)).

% Evidence cannot refute these effects on a pair that has collided, so they are not guessed there.
:- line(P, A, F), offered(P, A, F), form(F, _, Name), has_untracked_condition(Name), collided(P, A),
   not seen(P, A, F), not explains(_, line(P, A, F)).

% Display
#show line/3.
#show goal/3.
#show goal_above/3.
#show timeout/2.
#show broken/1.
#show penalty/2.
