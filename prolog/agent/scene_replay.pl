:- module(scene_replay,
          [ load_scripted_rules/2,  % +Theory, -Handles
            replay_scene/4          % +RulesHandle, +StateHandle, +Scene, -Results
          ]).
:- use_module('../engine').
:- use_module('../engine/handles').
:- use_module('../engine/records').

/** <module> Replay of a few sprites' collisions, with their own moves prescribed

Every sprite follows a script in place of its class's update, so a replay tests
the rules alone, whatever the sprites' classes and random choices were.
*/

%!  load_scripted_rules(+Theory, -Handles) is det.
%
%   Handles is [Handle] for Theory with scripted classes, as for engine:load_rules/2.

load_scripted_rules(theory(Dialect, Options, Kinds0, Rules, _), [Handle]) :-
    maplist(script_kind, Kinds0, Kinds),
    load_rules(theory(Dialect, Options, Kinds, Rules, []), Handle).

script_kind(kind(Name, Class0, Params0, Properties, Members, Singletons),
            kind(Name, Class, Params, Properties, Members, Singletons)) :-
    (   Class0 == none
    ->  Class = none
    ;   memberchk(avatar, Properties)
    ->  Class = scripted_avatar
    ;   Class = scripted
    ),
    Cooldown is min(1, Params0.get(cooldown, 1)),
    put_dict(_{timeToLive: -1, cooldown:Cooldown}, Params0, Params).

%!  replay_scene(+RulesHandle, +StateHandle, +Scene, -Results) is det.
%
%   StateHandle is of an empty level. Scene is scene(Tick, Action, Actors),
%   with a list of actor(Kind, DX, DY, HealthChange, Inventory, Paths). Each of Paths is
%   [X0, Y0, X, Y], or `none` if the sprite may be absent.
%
%   Results has [Sprites, Inventory, Score, Fired, Collisions] for each choice
%   of one path per actor. Sprites lists [Kind, X, Y, DX, DY].

replay_scene(RulesHandle, StateHandle, scene(Tick, Action, Actors), Results) :-
    rules_of(RulesHandle, Rules),
    state_of(StateHandle, Empty),
    findall(Result,
            ( limit_capacity(Empty),
              foldl(choose_path, Actors, Overrides, []),
              override_state(Rules, Empty, progress(Tick, 0, none), Overrides, [], State0),
              trace(Rules, State0, Action, State, Report),
              scene_result(State, Report, Result)
            ),
            Results).

%   A wrong rule that clones sprites would otherwise fill the level. Backtracking undoes this.
limit_capacity(State) :-
    state{level_key:LevelKey} :< State,
    shared_term(LevelKey, Level),
    set_fields(level{capacity:48}, Level).

choose_path(actor(Kind, DX, DY, HealthChange, Inventory, Paths)) -->
    { member(Path, Paths) },
    (   { Path = [X0, Y0, X, Y] }
    ->  [scripted_sprite(Kind, pose(X0, Y0, DX, DY, -2, none, 0, HealthChange), Inventory, X, Y)]
    ;   []
    ).

scene_result(State, report(Fired, Collisions, _), [Sprites, Inventory, Score, Fired, Collisions]) :-
    state{active:Active, score:Score} :< State,
    state_cell_size(State, CellSize),
    convlist(living_sprite(CellSize), Active, Sprites),
    (   state_inventory(State, Inventory)
    ->  true
    ;   Inventory = []
    ).

living_sprite(CellSize, Sprite, [Kind, Column, Row, DX, DY]) :-
    sprite{status:alive, kind:Kind, x:X, y:Y, orientation:DX/DY} :< Sprite,
    Column is X/CellSize,
    Row is Y/CellSize.
