:- module(likelihood,
          [ log_likelihoods/3,    % +RulesHandle, +Transitions, -LogLikelihoods
            component_weights/1   % -Weights
          ]).
:- use_module('../engine').

/** <module> The three-part likelihood of Pouncy & Gershman (2022), Eq. 14 to 17

The engine simulates an observed action under a theory. The theory gains a
weight for each component of the transition that it predicts correctly: the
sprites (Eq. 15), the interactions (Eq. 16) and the terminations (Eq. 17). Their
product, Eq. 14, refines the all-or-nothing likelihood of Eq. 3.
*/

%!  component_weight(?Component, ?Weight) is nondet.
%
%   The weights of Table 6.

component_weight(sprites, 1).
component_weight(interactions, 10).
component_weight(terminations, 20).

%!  component_weights(-Weights) is det.

component_weights(Weights) :-
    findall(Weight, component_weight(_, Weight), Weights).

%!  log_likelihoods(+RulesHandle, +Transitions, -LogLikelihoods) is det.
%
%   Each of LogLikelihoods is log P*(s'|a, s, theory), minus that of a perfect
%   theory. A transition is
%   [Before, Action, After, Points, Fired, Terminations]:
%
%     - Before and After are the handles of s and s'
%     - Fired and Terminations are the sorted numbers, in the theory, of the
%       observed statements, with -1 for any that it lacks. If terminations are
%       not observed, Terminations is the outcome instead

log_likelihoods(RulesHandle, Transitions, LogLikelihoods) :-
    rules_of(RulesHandle, Rules),
    maplist(transition_log_likelihood(Rules), Transitions, LogLikelihoods).

transition_log_likelihood(Rules, [Before, Action, After, Points, Fired, Terminations],
                          LogLikelihood) :-
    state_of(Before, State0),
    state_of(After, Observed),
    trace(Rules, State0, Action, State, report(Firings, _, TerminationNumbers)),
    maplist(arg(1), Firings, RuleNumbers),
    component_log_likelihood(sprites,
                             ( has_same_cells(State, Observed),
                               has_score_change(State0, State, Points)
                             ),
                             SpriteTerm),
    component_log_likelihood(interactions, sort(RuleNumbers, Fired), InteractionTerm),
    component_log_likelihood(terminations,
                             (   state_outcome(State, Terminations)
                             ;   sort(TerminationNumbers, Terminations)
                             ),
                             TerminationTerm),
    LogLikelihood is SpriteTerm+InteractionTerm+TerminationTerm.

component_log_likelihood(Component, Goal, LogLikelihood) :-
    (   call(Goal)
    ->  LogLikelihood = 0
    ;   component_weight(Component, Weight),
        LogLikelihood is -Weight
    ).

has_same_cells(State, Observed) :-
    state_changes(State, Changes),
    state_changes(Observed, Changes).

has_score_change(State0, State, Points) :-
    state_score(State0, Score0),
    state_score(State, Score),
    abs(Score-Score0-Points) < 1.0e-9.
