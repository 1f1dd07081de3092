:- module(engine,
          [ load_rules/2,      % +Theory, -Handle
            load_level/3,      % +Rules, +Layout, -Handle
            keep_state/2,      % +State, -Handle
            rules_of/2,        % +Handle, -Rules
            state_of/2,        % +Handle, -State
            release/1,         % +Handle
            handles/1,         % -Count
            start/4,           % +Rules, +LevelHandle, +Seed, -State
            reseed/3,          % +State0, +Seed, -State
            step/4,            % +Rules, +State0, +Action, -State
            trace/5,           % +Rules, +State0, +Action, -State, -Report
            trace_kinds/6,     % +Rules, +State0, +Action, +KindNames, -State, -Collisions
            override_state/6,  % +Rules, +State0, +Progress, +Overrides, +Inventory, -State
            sample_updates/7   % +Rules, +State, +Tick, +KindName, +Input, +RngStates, -Updates
          ]).
:- set_prolog_flag(optimise, true).
:- use_module(engine/records).
:- use_module(engine/handles).
:- use_module(engine/levels).
:- use_module(engine/rng).
:- use_module(engine/rules).
:- use_module(engine/ticks).
:- reexport(engine/state_queries).

/** <module> The game engine

    ?- rules_of(RulesHandle, Rules), state_of(StateHandle, State0),
       step(Rules, State0, up, State), state_score(State, Score),
       keep_state(State, Handle).

Rules and states are opaque, immutable terms. A handle is an integer that
identifies one between queries, until it is released.

A state is not tied to a theory: any rules of the same dialect can step it, if
they give its kinds the same classes. A state refers to its level, whose handle
must outlive it. Store a state with keep_state/2, findall/3 or nb_setval/2, but
not in a clause, which loses the sharing of its subterms.

A Cell is Y*Width + X. An Inventory is an ordered list of Resource-Count pairs
without zero counts. The state accessors are in engine/state_queries.pl.
*/

%!  load_rules(+Theory, -Handle) is semidet.
%
%   Theory is theory(Dialect, Options, Kinds, Rules, Terminations), with lists of
%
%     - kind(Name, Class, Params, Properties, Members, Singletons)
%     - rule(Number, Patient, Agent, Effect, Params)
%     - goal(Number, TerminationClass, Params)
%
%   Options and Params are dicts with all defaults filled in. Fails if expanding
%   the rules for each pair of kinds and each `repeat` exceeds the inference limit.

load_rules(Theory, Handle) :-
    new_handle(Handle),
    call_with_inference_limit(compile_rules(Theory, Handle, Rules), 10 000 000, Result),
    Result \== inference_limit_exceeded,
    !,                                  % the limit leaves a choice point
    share_term(Handle, Rules).

%!  load_level(+Rules, +Layout, -Handle) is det.
%
%   Layout is layout(Width, Height, Placements), with a list of
%   at(Kind, X, Y, Inventory) in order of creation.

load_level(Rules, Layout, Handle) :-
    new_handle(Handle),
    compile_level(Rules, Layout, Level),
    share_term(Handle, Level).

%!  rules_of(+Handle, -Rules) is det.

rules_of(Handle, Rules) :-
    shared_key(Handle, Key),
    shared_term(Key, Rules).

%!  start(+Rules, +LevelHandle, +Seed, -State) is det.

start(Rules, LevelHandle, Seed, State) :-
    shared_key(LevelHandle, LevelKey),
    initial_state(Rules, LevelKey, State0),
    reseed(State0, Seed, State).

%!  reseed(+State0, +Seed, -State) is det.
%
%   State is State0 with its RNG state derived from Seed, which is any integer.

reseed(State0, Seed, State) :-
    seed_rng_state(Seed, RngState),
    put_fields(state{rng_state:RngState}, State0, State).

%!  step(+Rules, +State0, +Action, -State) is det.
%
%   Action is up, down, left, right, use or wait. Once the game has ended,
%   State is State0.

step(Rules, State0, Action, State) :-
    advance_state(Rules, State0, Action, off, State, _).

%!  trace(+Rules, +State0, +Action, -State, -Report) is det.
%
%   As step/4. Report is report(Fired, Collisions, Terminations), with lists of
%
%     - fired(RuleNumber, PatientKind, AgentKind), in order of firing
%     - contact(Kind, Inventory, OtherKind, OtherInventory, Blocked), in order
%       of collision. Kind is that of the sprite that entered the cell, the
%       inventories are those at the time of the collision, and Blocked is
%       `true` or `false`. Outside the paper's dialect these are the overlaps of sprites
%       created or displaced in the tick, those on which a rule was tried, and
%       in the first tick all other overlaps too
%     - the numbers of the terminations that ended the game

trace(Rules, State0, Action, State, Report) :-
    advance_state(Rules, State0, Action, all, State, Report).

%!  trace_kinds(+Rules, +State0, +Action, +KindNames, -State, -Collisions) is det.
%
%   As trace/5, at nearly the cost of step/4, for the collisions of the active sprites
%   of KindNames. None is marked as blocked. An overlap with no rule is omitted if an
%   effect has moved the other sprite into it.

trace_kinds(Rules, State0, Action, KindNames, State, Collisions) :-
    advance_state(Rules, State0, Action, kinds(KindNames), State, report(_, Collisions, _)).
