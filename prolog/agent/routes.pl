:- module(routes,
          [ simulate_route/4,  % +RulesHandle, +StateHandle, +Actions, -Result
            trace_route/4,     % +RulesHandle, +StateHandle, +Actions, -Steps
            get_avatar_health/2  % +StateHandle, -Health
          ]).
:- use_module('../engine').
:- use_module(risk).

/** <module> Simulation of a whole route in one call */

%!  simulate_route(+RulesHandle, +StateHandle, +Actions, -Result) is det.
%
%   Result is [Handle, Points, Outcome, Changes] for the state after Actions.
%   Points is the change in score, and Changes is as for state_changes/2.

simulate_route(RulesHandle, StateHandle, Actions, [Handle, Points, Outcome, Changes]) :-
    rules_of(RulesHandle, Rules),
    state_of(StateHandle, State0),
    foldl(apply_action(Rules), Actions, State0, State),
    keep_state(State, Handle),
    state_score(State0, Score0),
    state_score(State, Score),
    Points is Score-Score0,
    state_outcome(State, Outcome),
    state_changes(State, Changes).

apply_action(Rules, Action, State0, State) :-
    step(Rules, State0, Action, State).

%!  trace_route(+RulesHandle, +StateHandle, +Actions, -Steps) is det.
%
%   For each action taken while the avatar is alive, Steps has
%   [Column, Row, FiredCount]: its position before the action, and the number of
%   rules that fire.

trace_route(RulesHandle, StateHandle, Actions, Steps) :-
    rules_of(RulesHandle, Rules),
    state_of(StateHandle, State),
    trace_steps(Actions, Rules, State, Steps).

trace_steps(Actions, Rules, State0, Steps) :-
    (   Actions = [Action|Rest],
        state_pose(State0, Column, Row, _)
    ->  trace(Rules, State0, Action, State, report(Firings, _, _)),
        length(Firings, FiredCount),
        Steps = [[Column, Row, FiredCount]|LaterSteps],
        trace_steps(Rest, Rules, State, LaterSteps)
    ;   Steps = []
    ).

%!  get_avatar_health(+StateHandle, -Health) is det.
%
%   Health is 0 if the avatar is dead or has no health.

get_avatar_health(StateHandle, Health) :-
    state_of(StateHandle, State),
    ( state_health(State, Health) -> true ; Health = 0 ).
