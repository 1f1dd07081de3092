:- module(probes, []).
:- use_module('../../prolog/engine').

/** <module> A client of the engine's Prolog interface, for the tests */

changed_cells(Handle, Changes) :-
    state_of(Handle, State),
    state_changes(State, Changes).

sprite_positions(Handle, Sprites) :-
    state_of(Handle, State),
    state_sprites(State, Sprites).

%   Step through Actions inside Prolog, and read the resulting state.
run_actions(RulesHandle, Handle0, Actions, Kind,
            [Handle, Tick, Width-Height, Count, Cell, Content]) :-
    rules_of(RulesHandle, Rules),
    state_of(Handle0, State0),
    foldl([Action, S0, S]>>step(Rules, S0, Action, S), Actions, State0, State),
    keep_state(State, Handle),
    state_tick(State, Tick),
    state_size(State, Width, Height),
    state_count(State, Kind, Count),
    state_avatar(State, Cell, _, _),
    state_cell(State, Cell, Content).

%   IsDeterministic is `yes` if a step leaves no choice point, else `no`.
check_determinism(RulesHandle, Handle, Action, IsDeterministic) :-
    rules_of(RulesHandle, Rules),
    state_of(Handle, State),
    call_cleanup(step(Rules, State, Action, _), Done = true),
    (   Done == true
    ->  IsDeterministic = yes
    ;   IsDeterministic = no
    ).

echo(Term, Term).

loop_forever(_) :-
    repeat,
    fail.

sleep_briefly(done) :-
    sleep(0.5).

%   Collisions are those that trace_kinds/6 reports for KindName.
trace_kind(RulesHandle, Handle, Action, KindName, Collisions) :-
    rules_of(RulesHandle, Rules),
    state_of(Handle, State),
    trace_kinds(Rules, State, Action, [KindName], _, Collisions).
