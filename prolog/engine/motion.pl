:- module(motion,
          [ action_direction/2,        % ?Action, ?Direction
            param_direction/3,         % +Params, +Key, -Direction
            sample_direction/2,        % +World, -Direction
            world_cell_size/2,         % +World, -CellSize
            offset_position/6,         % +X0, +Y0, +Direction, +World, -X, -Y
            sprite_speed/3,            % +Sprite, +Kind, -Speed
            is_cooldown_over/3,        % +Sprite, +Kind, +World
            translate_sprite/4,        % +Sprite, +Direction, +Speed, +World
            follow_script/2,           % +Sprite, +World
            move_if_ready/5,           % +Sprite, +Kind, +Direction, +Speed, +World
            move_actively/5,           % +Sprite, +Kind, +Direction, +Speed, +World
            move_passively/3,          % +Sprite, +Kind, +World
            displacement_direction/2,  % +Sprite, -Direction
            opposite_direction/2,      % +Direction, -Opposite
            has_left_last_position/2,  % +Sprite, +World
            move_one_cell/3,           % +Sprite, +Pusher, +World
            block_movement/3           % +A, +B, +World
          ]).
:- use_module(records).
:- use_module(report).
:- use_module(rng).
:- use_module(sprites).

/** <module> Sprite movement

A direction is a unit vector DX/DY, or 0/0 for none. Speeds are in cells and
positions in whole pixels, so every move is truncated to whole pixels.
*/

%!  action_direction(?Action, ?Direction) is nondet.

action_direction(up,    0/(-1)).
action_direction(left,  (-1)/0).
action_direction(down,  0/1).
action_direction(right, 1/0).

%!  param_direction(+Params, +Key, -Direction) is det.
%
%   Direction is the value of the parameter Key, or 0/0 if Params lacks it.

param_direction(Params, Key, Direction) :-
    (   get_dict(Key, Params, Value)
    ->  downcase_atom(Value, Action),
        action_direction(Action, Direction)
    ;   Direction = 0/0
    ).

%!  sample_direction(+World, -Direction) is det.

sample_direction(World, Direction) :-
    sample_member([0/(-1), (-1)/0, 0/1, 1/0], World, Direction).

%!  world_cell_size(+World, -CellSize) is det.

:- inline(world_cell_size/2).
world_cell_size(World, CellSize) :-
    world{level:Level} :< World,
    level{cell_size:CellSize} :< Level.

%!  offset_position(+X0, +Y0, +Direction, +World, -X, -Y) is det.
%
%   X, Y is one cell from X0, Y0.

offset_position(X0, Y0, DX/DY, World, X, Y) :-
    world_cell_size(World, CellSize),
    X is X0 + truncate(DX*CellSize),
    Y is Y0 + truncate(DY*CellSize).

%!  opposite_direction(+Direction, -Opposite) is det.

opposite_direction(DX/DY, OppositeX/OppositeY) :-
    OppositeX is -DX,
    OppositeY is -DY.

%!  sprite_speed(+Sprite, +Kind, -Speed) is det.

:- inline(sprite_speed/3).
sprite_speed(Sprite, Kind, Speed) :-
    sprite{speed:Override} :< Sprite,
    (   Override == default
    ->  kind{speed:Speed} :< Kind
    ;   Speed = Override
    ).

%!  is_cooldown_over(+Sprite, +Kind, +World) is semidet.
%
%   The cooldown allows Sprite to move in this tick. Either Cooldown ticks must
%   have elapsed, or it may move any number of times in every Cooldown-th tick.

:- inline(is_cooldown_over/3).
is_cooldown_over(Sprite, Kind, World) :-
    sprite{cooldown_start:CooldownStart} :< Sprite,
    kind{cooldown:Cooldown} :< Kind,
    world{dialect:Dialect, tick:Tick} :< World,
    (   has_setting(Dialect, cooldown, elapsed)
    ->  Tick-CooldownStart >= Cooldown
    ;   (Tick-CooldownStart+1) mod Cooldown =:= 0
    ).

%!  translate_sprite(+Sprite, +Direction, +Speed, +World) is det.
%
%   Move Sprite, regardless of its cooldown.

:- inline(translate_sprite/4).
translate_sprite(Sprite, Direction, Speed, World) :-
    Direction = DX/DY,
    sprite{x:X0, y:Y0} :< Sprite,
    world{dialect:Dialect, tick:Tick, level:Level} :< World,
    level{cell_size:CellSize} :< Level,
    (   has_setting(Dialect, move_truncation, speed)
    ->  Pixels is truncate(Speed*CellSize)
    ;   Pixels is Speed*CellSize
    ),
    (   has_setting(Dialect, cooldown, elapsed)
    ->  set_fields(sprite{cooldown_start:Tick}, Sprite)
    ;   true
    ),
    (   DX == 0
    ->  true
    ;   X is X0 + truncate(DX*Pixels),
        set_fields(sprite{x:X}, Sprite)
    ),
    (   DY == 0
    ->  true
    ;   Y is Y0 + truncate(DY*Pixels),
        set_fields(sprite{y:Y}, Sprite)
    ).

%!  follow_script(+Sprite, +World) is det.
%
%   Move Sprite to the destination that state_override:place_scripted/6 gave it, if any.

follow_script(Sprite, World) :-
    (   sprite{class_state:destination(X, Y)} :< Sprite,
        \+ sprite{x:X, y:Y} :< Sprite
    ->  translate_sprite(Sprite, 0/0, 0, World),  % restarts its cooldown
        set_fields(sprite{x:X, y:Y}, Sprite)
    ;   true
    ).

%!  move_if_ready(+Sprite, +Kind, +Direction, +Speed, +World) is det.
%
%   Move Sprite if its cooldown is over and Direction is not 0/0.

:- inline(move_if_ready/5).
move_if_ready(Sprite, Kind, Direction, Speed, World) :-
    (   Direction \== 0/0,
        is_cooldown_over(Sprite, Kind, World)
    ->  translate_sprite(Sprite, Direction, Speed, World)
    ;   true
    ).

%!  move_actively(+Sprite, +Kind, +Direction, +Speed, +World) is det.
%
%   A move caused by an action, a class or an effect. A RequestedSpeed of 0
%   means the sprite's speed, or 1 if that is 0 too. A sprite that rotates in
%   place and has another orientation turns instead of moving.

:- inline(move_actively/5).
move_actively(Sprite, Kind, Direction, RequestedSpeed, World) :-
    (   kind{rotates_in_place:true} :< Kind,
        sprite{oriented:true, orientation:Orientation} :< Sprite,
        Orientation \== Direction
    ->  set_fields(sprite{orientation:Direction}, Sprite)
    ;   Direction \== 0/0,
        is_cooldown_over(Sprite, Kind, World)
    ->  sprite_speed(Sprite, Kind, SpriteSpeed),
        (   RequestedSpeed =\= 0
        ->  Speed = RequestedSpeed
        ;   SpriteSpeed =\= 0
        ->  Speed = SpriteSpeed
        ;   Speed = 1
        ),
        translate_sprite(Sprite, Direction, Speed, World)
    ;   true
    ).

%!  move_passively(+Sprite, +Kind, +World) is det.
%
%   An oriented sprite moves along its orientation; in GVGAI, only from its
%   second update.

:- inline(move_passively/3).
move_passively(Sprite, Kind, World) :-
    (   sprite{oriented:true, orientation:Direction, first_tick:FirstTick} :< Sprite,
        \+ ( world{dialect:Dialect, tick:FirstTick} :< World,
             has_setting(Dialect, first_passive_move, skipped)
           ),
        sprite_speed(Sprite, Kind, Speed),
        Speed =\= 0
    ->  move_if_ready(Sprite, Kind, Direction, Speed, World)
    ;   true
    ).

%!  displacement_direction(+Sprite, -Direction) is semidet.
%
%   Direction is that of Sprite's displacement, which is diagonal after some
%   teleports. Fails if Sprite is `edge` or `time`.

displacement_direction(Sprite, Direction) :-
    sprite{x:X, y:Y, last_x:LastX, last_y:LastY} :< Sprite,
    DX is X-LastX,
    DY is Y-LastY,
    (   DX*DY =:= 0
    ->  UnitX is sign(DX),
        UnitY is sign(DY)
    ;   Length is sqrt(DX*DX + DY*DY),
        UnitX is DX/Length,
        UnitY is DY/Length
    ),
    Direction = UnitX/UnitY.

%!  has_left_last_position(+Sprite, +World) is semidet.
%
%   Sprite does not overlap its last position.

has_left_last_position(Sprite, World) :-
    sprite{x:X, y:Y, last_x:LastX, last_y:LastY} :< Sprite,
    world_cell_size(World, CellSize),
    max(abs(X-LastX), abs(Y-LastY)) >= CellSize.

%!  move_one_cell(+Sprite, +Pusher, +World) is det.
%
%   The only movement in the paper's dialect: one cell in the direction of the
%   tick's action. A move out of the grid blocks the collision with Pusher.

move_one_cell(Sprite, Pusher, World) :-
    sprite{x:X0, y:Y0} :< Sprite,
    world{level:Level, tick_facts:Facts} :< World,
    level{width:Width, height:Height} :< Level,
    memberchk(action_direction(DX/DY), Facts),
    X is X0+DX,
    Y is Y0+DY,
    (   X >= 0, X < Width,
        Y >= 0, Y < Height
    ->  relocate_sprite(Sprite, X, Y, World)
    ;   block_movement(Sprite, Pusher, World)
    ).

%!  block_movement(+A, +B, +World) is det.
%
%   In the paper's dialect, mark all movement of this tick for cancellation.

block_movement(A, B, World) :-
    push_field(world{tick_facts:blocked}, World),
    log_block(A, B, World).
