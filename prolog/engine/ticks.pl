:- module(ticks,
          [ initial_state/3,   % +Rules, +LevelKey, -State
            override_state/6,  % +Rules, +State0, +Progress, +Overrides, +Inventory, -State
            sample_updates/7,  % +Rules, +State, +Tick, +KindName, +Input, +RngStates, -Updates
            advance_state/6    % +Rules, +State0, +Action, +LogScope, -State, -Report
          ]).
:- use_module(library(aggregate)).
:- use_module(records).
:- use_module(active_set).
:- use_module(dialects).
:- use_module(handles).
:- use_module(report).
:- use_module(spatial_grid).
:- use_module(state_override).
:- use_module(terminations).

/** <module> State transitions

A tick runs in place, with setarg/3, on the terms of the old state and its level.
The few terms that changed are then copied out, and backtracking restores the
originals. Effects can therefore be written as assignments, states are immutable,
and the cost of a tick depends on the active sprites rather than on all sprites.
*/

:- inline(build_world/5).
build_world(Rules, Level, State, LogScope, World) :-
    rules{dialect:Dialect, kinds:Kinds} :< Rules,
    state{tick:Tick, rng_state:RngState, score:Score, next_id:NextId, avatar_id:AvatarId,
          counts:Counts, active:Active, overlay:Overlay, timers:Timers} :< State,
    level{capacity:Capacity} :< Level,
    Budget is 5*Capacity,
    new_record(world{dialect:Dialect, kinds:Kinds, level:Level, rules:Rules, overlay:Overlay,
                     tick:Tick, active:Active, first_new_id:NextId, rng_state:RngState, score:Score,
                     next_id:NextId, avatar_id:AvatarId, counts:Counts, timers:Timers, activated:[],
                     dirty:[], overlay_edits:[], killed_kinds:[], collision_budget:Budget,
                     tick_facts:[], log_scope:LogScope, log:[]}, World).

%   The overlay of State is left unbound, because it is too large to copy.
:- inline(build_successor/8).
build_successor(State0, World, Tick, Active, Counts, Outcome, Bonus, State) :-
    state{level_key:LevelKey} :< State0,
    world{rules:Rules, rng_state:RngState, score:Score0, next_id:NextId, avatar_id:AvatarId,
          timers:Timers} :< World,
    rules{id:RulesId} :< Rules,
    Score is Score0+Bonus,
    new_record(state{level_key:LevelKey, rules_id:RulesId, tick:Tick, rng_state:RngState,
                     score:Score, outcome:Outcome, next_id:NextId, avatar_id:AvatarId,
                     counts:Counts, active:Active, overlay:_, timers:Timers}, State).

%!  initial_state(+Rules, +LevelKey, -State) is det.

initial_state(Rules, LevelKey, State) :-
    shared_term(LevelKey, Level),
    level{initial_sprites:InitialSprites} :< Level,
    dict_pairs(InitialSprites, _, ByKind),
    findall(KindName-Count, (member(KindName-Sprites, ByKind), length(Sprites, Count)), NameCounts),
    dict_pairs(Counts, counts, NameCounts),
    aggregate_all(sum(Count), member(_-Count, NameCounts), LastId),
    NextId is LastId+1,
    initial_avatar_id(Rules, ByKind, AvatarId),
    new_record(state{level_key:LevelKey, rules_id:none, tick:0, rng_state:1, score:0, outcome:none,
                     next_id:NextId, avatar_id:AvatarId, counts:Counts, active:[],
                     overlay:overlay{}, timers:[]}, InactiveState),
    run_transaction(initialise, Rules, InactiveState, off, State, _).

initial_avatar_id(Rules, ByKind, AvatarId) :-
    rules{kinds:Kinds} :< Rules,
    (   aggregate_all(min(Id),
                      ( member(KindName-[Sprite|_], ByKind),
                        get_dict(KindName, Kinds, Kind),
                        kind{behaviour:avatar(_)} :< Kind,
                        sprite{id:Id} :< Sprite
                      ),
                      AvatarId)
    ->  true
    ;   AvatarId = none
    ).

%!  advance_state(+Rules, +State0, +Action, +LogScope, -State, -Report) is det.
%
%   LogScope is as in records.pl. Report is `none` if it is `off`.

advance_state(Rules, State0, Action, LogScope, State, Report) :-
    (   state{outcome:none} :< State0
    ->  run_transaction(tick(Action), Rules, State0, LogScope, State, Report)
    ;   State = State0,
        Report = report([], [], [])
    ).

%!  override_state(+Rules, +State0, +Progress, +Overrides, +Inventory, -State) is det.
%
%   State is State0 after state_override:override_sprites/3, with the values of
%   Progress, which is progress(Tick, Score, Outcome).

override_state(Rules, State0, progress(Tick, Score, Outcome), Overrides, Inventory, State) :-
    put_fields(state{tick:Tick, score:Score}, State0, State1),
    run_transaction(override(Overrides, Inventory, Outcome), Rules, State1, off, State, _).

%!  sample_updates(+Rules, +State, +Tick, +KindName, +Input, +RngStates, -Updates) is det.
%
%   Updates has the result of state_override:simulate_update/4 in Tick for each
%   of RngStates, or only for the first if the update does not use the RNG.

sample_updates(Rules, State0, Tick, KindName, Input, RngStates, Updates) :-
    put_fields(state{tick:Tick}, State0, State),
    state{level_key:LevelKey} :< State,
    shared_term(LevelKey, Level),
    build_world(Rules, Level, State, off, World),
    findall(Update,
            ( member(RngState, RngStates),
              set_fields(world{rng_state:RngState}, World),
              once(simulate_update(KindName, Input, World, Update)),
              ( world{rng_state:RngState} :< World -> ! ; true )  % RNG unused: one result suffices
            ),
            Updates).

%   Run Operation on State0, copy its result, and undo its changes by backtracking.
run_transaction(Operation, Rules, State0, LogScope, State, Report) :-
    state{level_key:LevelKey, overlay:Overlay0} :< State0,
    shared_term(LevelKey, Level),
    Box = box(failed),
    (   build_world(Rules, Level, State0, LogScope, World),
        run_operation(Operation, State0, World, Result),
        nb_setarg(1, Box, Result),
        fail
    ;   Box = box(result(State, Edits, Report))
    ->  true
    ;   domain_error(state_whose_kinds_the_rules_declare, Operation)
    ),
    state{overlay:Overlay} :< State,
    edit_overlay(Edits, Level, Overlay0, Overlay).

run_operation(initialise, State0, World, result(State, Edits, none)) :-
    rebuild_active_set(World),
    world{tick:Tick, active:Active, counts:Counts, overlay_edits:Edits} :< World,
    build_successor(State0, World, Tick, Active, Counts, none, 0, State).
run_operation(override(Overrides, Inventory, Outcome), State0, World, result(State, Edits, none)) :-
    rebuild_active_set(World),
    override_sprites(Overrides, Inventory, World),
    update_active_set(World, Active, Counts, Edits),
    world{tick:Tick} :< World,
    build_successor(State0, World, Tick, Active, Counts, Outcome, 0, State).
run_operation(tick(Action), State0, World, result(State, Edits, Report)) :-
    world{dialect:Dialect, rules:Rules, tick:Tick} :< World,
    rules{id:RulesId, terminations:Terminations} :< Rules,
    (   state{rules_id:RulesId} :< State0
    ->  true
    ;   rebuild_active_set(World)
    ),
    run_tick(Dialect, Action, World),
    update_active_set(World, Active, Counts, Edits),
    test_terminations(Dialect, Terminations, Counts, Tick, Outcome, Bonus, Numbers),
    NextTick is Tick+1,
    build_successor(State0, World, NextTick, Active, Counts, Outcome, Bonus, State),
    world{log_scope:LogScope, log:Log} :< World,
    (   LogScope == off
    ->  Report = none
    ;   build_report(Log, Numbers, Report)
    ).
