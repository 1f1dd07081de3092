:- module(state_override,
          [ override_sprites/3,  % +Overrides, +Inventory, +World
            simulate_update/4    % +KindName, +Input, +World, -Update
          ]).
:- use_module(records).
:- use_module(chasers).
:- use_module(classes).
:- use_module(motion).
:- use_module(spawning).
:- use_module(sprites).
:- use_module(updates).

/** <module> Replacement of a state's sprites by observed ones

A Pose is pose(Column, Row, DX, DY, CreationTick, MoveTick, SpawnCount, HealthChange), the
observable state of a sprite: its position, its orientation (0, 0 for the default
of its kind), the tick in which it appeared (-1 for an initial sprite), the tick
of its last move (or `none`), the number of sprites that it has spawned, and the
change in its health.
*/

%!  override_sprites(+Overrides, +Inventory, +World) is det.
%
%   For each kind_override(KindName, Keep, Poses) in Overrides, replace the sprites of
%   that kind with one per pose. If Keep is `true`, a sprite that is already at
%   the position of a pose is unchanged, including its unobservable fields. A
%   new avatar gets Inventory. A scripted_sprite/5 is as for place_scripted/6.

override_sprites(Overrides, Inventory, World) :-
    maplist(override_kind(Inventory, World), Overrides).

override_kind(_, World, scripted_sprite(KindName, Pose, Inventory, Column, Row)) =>
    place_scripted(KindName, Pose, Column, Row, Inventory, World).
override_kind(Inventory, World, kind_override(KindName, Keep, Poses)) =>
    kind_sprites(KindName, World, Sprites),
    world_cell_size(World, CellSize),
    foldl(match_or_remove(Keep, CellSize, World), Sprites, Poses, Missing),
    maplist(add_if_possible(KindName, Inventory, World), Missing).

match_or_remove(Keep, CellSize, World, Sprite, Poses0, Poses) :-
    sprite{x:X, y:Y} :< Sprite,
    (   Keep == true,
        select(pose(Column, Row, _, _, _, _, _, _), Poses0, Poses),
        round(Column*CellSize) =:= X,
        round(Row*CellSize) =:= Y
    ->  true
    ;   remove_sprite(Sprite, removed, World),
        set_fields(sprite{status:removed}, Sprite),  % overrides dead_avatar
        Poses = Poses0
    ).

add_if_possible(KindName, Inventory, World, Pose) :-
    ignore(add_sprite(KindName, Inventory, World, Pose, _)).

%   Fails if the level's capacity is reached.
add_sprite(KindName, Inventory, World, Pose, Sprite) :-
    create_from_pose(KindName, Pose, World, Sprite, Kind),
    (   kind{behaviour:avatar(_)} :< Kind
    ->  sprite{id:Id} :< Sprite,
        set_fields(sprite{inventory:Inventory}, Sprite),
        set_fields(world{avatar_id:Id}, World)
    ;   true
    ).

create_from_pose(KindName, Pose, World, Sprite, Kind) :-
    Pose = pose(Column, Row, DX, DY, CreationTick, MoveTick, SpawnCount, HealthChange),
    cell_to_pixels(Column, Row, World, X, Y),
    force_create_sprite(KindName, X, Y, World, Sprite),
    sprite_kind(Sprite, World, Kind),
    kind{behaviour:Behaviour, properties:Properties, health:InitialHealth} :< Kind,
    (   MoveTick == none
    ->  CooldownStart = CreationTick
    ;   last_attempt_tick(Kind, MoveTick, World, AttemptTick),
        cooldown_start(Kind, World, AttemptTick, CooldownStart)
    ),
    FirstTick is CreationTick+1,
    Health is InitialHealth+HealthChange,
    set_fields(sprite{first_tick:FirstTick, cooldown_start:CooldownStart, health:Health}, Sprite),
    (   DX/DY == 0/0
    ->  true
    ;   set_fields(sprite{orientation:DX/DY}, Sprite)
    ),
    (   SpawnCount > 0,
        memberchk(makes(_), Properties)
    ->  set_fields(sprite{class_state:spawn_count(SpawnCount)}, Sprite)
    ;   Behaviour == random_walk
    ->  restore_random_walk(Sprite, Kind, DX/DY, MoveTick, World)
    ;   Behaviour == random_missile,
        DX/DY == 0/0
    ->  sample_direction(World, Direction),  % it has chosen one, which no move has shown yet
        set_fields(sprite{orientation:Direction}, Sprite)
    ;   true
    ).

cell_to_pixels(Column, Row, World, X, Y) :-
    world_cell_size(World, CellSize),
    X is round(Column*CellSize),
    Y is round(Row*CellSize).

%   A sprite that moves by itself has tried again, and been blocked, after each
%   cooldown since its last move.
last_attempt_tick(Kind, MoveTick, World, AttemptTick) :-
    kind{behaviour:Behaviour, cooldown:Cooldown} :< Kind,
    world{tick:Tick} :< World,
    (   Behaviour \= avatar(_),
        Cooldown > 1
    ->  AttemptTick is MoveTick + max(0, Tick-1-MoveTick)//Cooldown*Cooldown
    ;   AttemptTick = MoveTick
    ).

%!  place_scripted(+KindName, +Pose, +Column, +Row, +Inventory, +World) is det.
%
%   Add a sprite whose scripted class moves it to Column, Row in the next tick.

place_scripted(KindName, Pose, Column, Row, Inventory, World) :-
    (   add_sprite(KindName, Inventory, World, Pose, Sprite)
    ->  cell_to_pixels(Column, Row, World, X, Y),
        set_fields(sprite{class_state:destination(X, Y), inventory:Inventory}, Sprite)
    ;   true
    ).

%!  simulate_update(+KindName, +Input, +World, -Update) is semidet.
%
%   Input is input(Pose, Action, Inventory). Run one update of a sprite of
%   KindName at Pose, and nothing else. Update is
%   update(DX, DY, Orientation, Status, Children, NewInventory), where DX, DY is
%   its displacement in cells, and Children has [Kind, DX, DY] for each sprite
%   that it spawned.

simulate_update(KindName, input(Pose, Action, Inventory), World, Update) :-
    Update = update(DX, DY, [OrientationX, OrientationY], Status, Children, NewInventory),
    add_sprite(KindName, Inventory, World, Pose, Sprite),
    sprite_kind(Sprite, World, Kind),
    sprite{id:Id, x:X0, y:Y0} :< Sprite,
    run_update(Sprite, Kind, Action, World),
    create_queued(World),
    sprite{orientation:OrientationX/OrientationY, status:Status, inventory:NewInventory} :< Sprite,
    world_cell_size(World, CellSize),
    relative_position(X0, Y0, CellSize, Sprite, [_, DX, DY]),
    world{activated:Activated} :< World,
    include(is_younger(Id), Activated, Created),
    maplist(relative_position(X0, Y0, CellSize), Created, Children).

is_younger(Id, Sprite) :-
    sprite{id:OtherId} :< Sprite,
    OtherId > Id.

relative_position(X0, Y0, CellSize, Sprite, [KindName, DX, DY]) :-
    sprite{kind:KindName, x:X, y:Y} :< Sprite,
    DX is (X-X0)/CellSize,
    DY is (Y-Y0)/CellSize.
