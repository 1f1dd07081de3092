:- module(risk,
          [ estimate_risk/5,  % +RulesHandles, +StateHandle, +Seed, +Query, -Risk
            check_survival/5, % +RulesHandle, +StateHandle, +Seed, +Query, -IsSurvivable
            state_health/2,   % +State, -Health
            is_lost/1         % +State
          ]).
:- use_module('../engine').
:- use_module('../engine/records').
:- use_module(suspension).

/** <module> The risk of an action, by hindsight optimisation

A rollout fixes a theory and all random choices, and then searches for any
actions that avoid a loss.
*/

max_rollout_steps(100).

%!  estimate_risk(+RulesHandles, +StateHandle, +Seed, +Query, -Risk) is det.
%
%   Query is query(Plan, Actions, Depth, SuspendableKinds). Risk is the mean harm of
%   the first action of Plan, over one rollout for each of RulesHandles. The harm is
%   1 if no sequence of Actions then avoids a loss until Depth ticks have passed, and
%   otherwise the fraction of the avatar's health that the first action costs.

estimate_risk(RulesHandles, StateHandle, Seed, Query, Risk) :-
    RulesHandles = [FirstHandle|_],
    rules_of(FirstHandle, Rules),
    state_of(StateHandle, State0),
    Query = query(_, _, Depth, Kinds),
    suspend_unreachable(Rules, Kinds, Depth, State0, State),
    foldl(add_rollout_harm(State, Query), RulesHandles, Seed-0, _-TotalHarm),
    length(RulesHandles, Count),
    Risk is TotalHarm/Count.

suspend_unreachable(Rules, Kinds, Ticks, State0, State) :-
    avatar_region(Rules, [State0], Ticks, Region),
    suspend_sprites(Rules, Kinds, [Region], State0, State).

add_rollout_harm(State0, query([Action|Plan], Actions, Depth, _), RulesHandle, Seed-Harm0, NextSeed-Harm) :-
    NextSeed is Seed+1,
    rules_of(RulesHandle, Rules),
    reseed(State0, Seed, State1),
    step(Rules, State1, Action, State),
    max_rollout_steps(MaxSteps),
    (   can_survive(Depth, Plan, State, rollout(Rules, Actions, MaxSteps, [], State1))
    ->  (   state_health(State0, Health0),
            state_health(State, Health),
            Health < Health0
        ->  Harm is Harm0 + (Health0-Health)/Health0/4
        ;   Harm = Harm0
        )
    ;   Harm is Harm0+1
    ).

%!  check_survival(+RulesHandle, +StateHandle, +Seed, +Query, -IsSurvivable) is det.
%
%   Query is as for estimate_risk/5. IsSurvivable is 1 if, after all of Plan,
%   some sequence of Actions avoids a loss until Depth ticks have passed, else 0.

check_survival(RulesHandle, StateHandle, Seed, query(Plan, Actions, Depth, Kinds), IsSurvivable) :-
    rules_of(RulesHandle, Rules),
    state_of(StateHandle, State0),
    reseed(State0, Seed, State1),
    length(Plan, Length),
    Ticks is Length+Depth,
    foldl(apply_action(Rules, Kinds), Plan, Ticks-State1, _-State2),
    suspend_unreachable(Rules, Kinds, Depth, State2, State),
    max_rollout_steps(MaxSteps),
    (   can_survive(Depth, [], State, rollout(Rules, Actions, MaxSteps, [], State1))
    ->  IsSurvivable = 1
    ;   IsSurvivable = 0
    ).

apply_action(Rules, Kinds, Action, Ticks-State0, RemainingTicks-State) :-
    suspend_unreachable(Rules, Kinds, Ticks, State0, State1),
    step(Rules, State1, Action, State),
    RemainingTicks is Ticks-1.

%   Depth-first search, which tries Plan first, and prunes a pose that has failed at
%   the same depth. Rollout holds the steps that remain, the visited poses and the
%   first state.
can_survive(Depth, Plan, State, Rollout) :-
    \+ is_lost(State),
    (   (   Depth =< 1
        ;   state_outcome(State, win)
        ;   arg(5, Rollout, Start),
            exceeds_growth_limit(Start, State)
        )
    ->  true
    ;   Rollout = rollout(Rules, Actions, _, Visited, _),
        state_pose(State, X, Y, Orientation),
        state{counts:Counts} :< State,
        term_hash(node(Depth, X, Y, Orientation, Counts), Key),
        \+ memberchk(Key, Visited),
        nb_setarg(4, Rollout, [Key|Visited]),
        select_next_action(Plan, Actions, Action, RemainingPlan),
        arg(3, Rollout, Steps),
        Steps > 0,
        RemainingSteps is Steps-1,
        nb_setarg(3, Rollout, RemainingSteps),
        step(Rules, State, Action, NextState),
        NextDepth is Depth-1,
        can_survive(NextDepth, RemainingPlan, NextState, Rollout)
    ).

select_next_action([Action|Plan], _, Action, Plan).
select_next_action(Plan, Actions, Action, []) :-
    member(Action, Actions),
    Plan \= [Action|_].

%!  is_lost(+State) is semidet.
%
%   The game is lost, or it continues without an avatar.

is_lost(State) :-
    state_outcome(State, Outcome),
    (   Outcome == none
    ->  \+ state_inventory(State, _)
    ;   Outcome == loss
    ).

%!  state_health(+State, -Health) is semidet.
%
%   Fails unless the avatar is alive with a positive health.

state_health(State, Health) :-
    state{avatar_id:Id, active:Active} :< State,
    sprite{id:Id, status:alive, health:Health} :< Avatar,
    memberchk(Avatar, Active),
    number(Health),
    Health > 0.
