:- module(calls, []).
:- use_module(engine).

/** <module> Entry points for tbrl.engine: handles in, plain data out

A new state is returned as [Handle, Score, Outcome].
*/

%   Handles is empty if the theory is too large.
load_theory(Theory, Handles) :-
    (   load_rules(Theory, Handle)
    ->  Handles = [Handle]
    ;   Handles = []
    ).

start_level(RulesHandle, Layout, Seed, LevelHandle-Result) :-
    rules_of(RulesHandle, Rules),
    load_level(Rules, Layout, LevelHandle),
    start(Rules, LevelHandle, Seed, State),
    export_state(State, Result).

reseed_state(Handle, Seed, Result) :-
    state_of(Handle, State0),
    reseed(State0, Seed, State),
    export_state(State, Result).

step_state(RulesHandle, Handle, Action, Result) :-
    rules_of(RulesHandle, Rules),
    state_of(Handle, State0),
    step(Rules, State0, Action, State),
    export_state(State, Result).

trace_state(RulesHandle, Handle, Action, Result-Report) :-
    rules_of(RulesHandle, Rules),
    state_of(Handle, State0),
    trace(Rules, State0, Action, State, Report),
    export_state(State, Result).

apply_overrides(RulesHandle, Handle, Progress, Overrides, Inventory, Result) :-
    rules_of(RulesHandle, Rules),
    state_of(Handle, State0),
    override_state(Rules, State0, Progress, Overrides, Inventory, State),
    export_state(State, Result).

export_state(State, [Handle|Summary]) :-
    keep_state(State, Handle),
    state_summary(State, Summary).

score_and_outcome(Handle, Summary) :-
    state_of(Handle, State),
    state_summary(State, Summary).

state_summary(State, [Score, Outcome]) :-
    state_score(State, Score),
    state_outcome(State, Outcome).

rng_state(Handle, RngState) :-
    state_of(Handle, State),
    state_rng(State, RngState).

%   Prolog writes a list of numbers as valid JSON, faster than bridge:json//1.
changed_sprites(Handle, Changed) :-
    state_of(Handle, State),
    state_changed_kinds(State, Kinds),
    maplist(positions_json(State), Kinds, Changed).

positions_json(State, Kind, Kind-'$json'(Text)) :-
    state_positions(State, Kind, Positions),
    format(string(Text), "~w", [Positions]).

sprite_ids(Handle, Kinds, Ids) :-
    state_of(Handle, State),
    maplist(state_identities(State), Kinds, Ids).

avatar_summary(Handle, Avatar) :-
    state_of(Handle, State),
    (   state_avatar(State, _, Kind, Inventory)
    ->  state_pose(State, _, _, DX/DY),
        Avatar = [Kind, Inventory, DX, DY]
    ;   Avatar = []
    ).

release_handles(Handles, 0) :-
    maplist(release, Handles).
