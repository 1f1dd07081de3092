% A theory is consistent with the evidence if it has every observed statement, and no other statement that
% would have been observed.
%
% The evidence is external, so that one grounding serves a whole game.

% A rule that fired, or a termination that ended a run.
#external seen(P, A, F) : candidate(P, A, F).
#external seen(G) : candidate_termination(G).
% Sprites of the two kinds have collided. It is given in both orders.
#external collided(P, A) : kind(P), kind(A).
% condition_observed(Holder, Other, R, Bound, L): in some collision with Other, Holder had at_least or at_most
% L of the resource R.
#external condition_observed(P, A, R, Bound, L) : candidate(P, A, F), condition(F, patient, R, Bound, L).
#external condition_observed(A, P, R, Bound, L) : candidate(P, A, F), condition(F, agent, R, Bound, L).
% The count of K has been at most L on a tick when a termination with the outcome O would have ended the run.
#external count_reached(K, L, O) : candidate_termination(goal(K, L, O)).
% K has been observed to block a sprite.
#external obstacle(K) : kind(K).
% explains(N, Atom): the statement would cause event or outcome N, which was observed without its condition.
#defined explains/2.

% Positive evidence
:- seen(P, A, F), not line(P, A, F).
:- seen(G), not stated(G).
explained(N) :- explains(N, line(P, A, F)), line(P, A, F).
explained(N) :- explains(N, goal(K, L, O)), goal(K, L, O).
:- explains(N, _), not explained(N).

% The conditions of these effects are not about an inventory, so a collision does not always fire them.
has_untracked_condition(killIfFromAbove; killIfFrontal; killIfNotFrontal; transformIfCount; addHealthPoints).

% Negative evidence
would_have_fired(P, A, F) :-
    candidate(P, A, F), collided(P, A), not condition(F, _, _, _, _),
    form(F, _, Name), not has_untracked_condition(Name).
would_have_fired(P, A, F) :-
    candidate(P, A, F), condition(F, patient, R, Bound, L), condition_observed(P, A, R, Bound, L).
would_have_fired(P, A, F) :-
    candidate(P, A, F), condition(F, agent, R, Bound, L), condition_observed(A, P, R, Bound, L).
:- line(P, A, F), would_have_fired(P, A, F), not seen(P, A, F), not explains(_, line(P, A, F)).
:- goal(K, L, O), count_reached(K, L, O), not seen(goal(K, L, O)).
