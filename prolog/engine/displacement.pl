:- module(displacement,
          [ step_back/2,             % +Sprite, +World
            undo_moves/3,            % +Sprites, +ExemptKinds, +World
            adjacent_position/5,     % +A, +B, +World, -X, -Y
            move_onto/3,             % +A, +B, +World
            mark_dirty/3,            % +Sprite, +World, -Kind
            move_down/3,             % +Sprite, +Offset, +World
            set_orientation/3,       % +Sprite, +Direction, +World
            set_speed/3,             % +Speed, +World, +Sprite
            lookup_speed/3,          % +Sprite, +World, -Speed
            restart_cooldown/2,      % +Sprite, +World
            gvgai_push_direction/2,  % +Sprite, -Direction
            push_direction/2,        % +Sprite, -Direction
            is_head_on/2,            % +A, +B
            extend_push_chains/3,    % +Pushed, +Pusher, +World
            revert_push_chains/2,    % +Sprite, +World
            push_sprite/3,           % +Sprite, +Direction, +World
            push_from_origin/3,      % +A, +B, +World
            step_back_with_pushers/3,  % +A, +B, +World
            has_entered/3,           % +A, +B, +World
            launch_forward/2,        % +Sprite, +World
            shift_one_cell/3         % +Sprite, +Direction, +World
          ]).
:- use_module(records).
:- use_module(motion).
:- use_module(report).
:- use_module(spatial_grid).
:- use_module(sprites).

/** <module> Movement and rotation by effects, of sprites that may be inactive */

%!  step_back(+Sprite, +World) is det.

step_back(Sprite, World) :-
    sprite{last_x:X, last_y:Y} :< Sprite,
    relocate_sprite(Sprite, X, Y, World).

%!  undo_moves(+Sprites, +ExemptKinds, +World) is det.
%
%   Return Sprites to their last positions, except those of ExemptKinds.

undo_moves([], _, _).
undo_moves([Sprite|Sprites], ExemptKinds, World) :-
    sprite{kind:KindName} :< Sprite,
    (   memberchk(KindName, ExemptKinds)
    ->  true
    ;   step_back(Sprite, World)
    ),
    undo_moves(Sprites, ExemptKinds, World).

%!  adjacent_position(+A, +B, +World, -X, -Y) is semidet.
%
%   At X, Y, A is adjacent to B with no gap. Fails unless A moved along one axis.

adjacent_position(A, B, World, X, Y) :-
    sprite{x:XA, y:YA} :< A,
    sprite{x:XB, y:YB} :< B,
    displacement_direction(A, DX/DY),
    world_cell_size(World, CellSize),
    (   DY == 0, DX \== 0
    ->  X is XB - DX*CellSize,
        Y = YA
    ;   DX == 0, DY \== 0
    ->  X = XA,
        Y is YB - DY*CellSize
    ).

%!  move_onto(+A, +B, +World) is semidet.

move_onto(A, B, World) :-
    sprite{x:X, y:Y} :< B,
    relocate_sprite(A, X, Y, World).

%!  mark_dirty(+Sprite, +World, -Kind) is semidet.
%
%   Activate Sprite and queue it for collision detection, before an effect moves
%   it. Kind is its kind record.

mark_dirty(Sprite, World, Kind) :-
    activate_sprite(Sprite, World),
    push_field(world{dirty:Sprite}, World),
    sprite_kind(Sprite, World, Kind).

%!  move_down(+Sprite, +Offset, +World) is semidet.
%
%   Move Sprite down, after setting its elapsed ticks to its cooldown plus
%   Offset, so that the cooldown is over.

move_down(Sprite, Offset, World) :-
    mark_dirty(Sprite, World, Kind),
    kind{cooldown:Cooldown} :< Kind,
    world{tick:Tick} :< World,
    CooldownStart is Tick - Cooldown - Offset,
    set_fields(sprite{cooldown_start:CooldownStart}, Sprite),
    move_actively(Sprite, Kind, 0/1, 0, World).

%!  set_orientation(+Sprite, +Direction, +World) is semidet.

set_orientation(Sprite, Direction, World) :-
    activate_sprite(Sprite, World),
    set_fields(sprite{orientation:Direction}, Sprite).

%!  set_speed(+Speed, +World, +Sprite) is det.

set_speed(Speed, World, Sprite) :-
    activate_sprite(Sprite, World),
    set_fields(sprite{speed:Speed}, Sprite).

%!  lookup_speed(+Sprite, +World, -Speed) is semidet.

lookup_speed(Sprite, World, Speed) :-
    sprite_kind(Sprite, World, Kind),
    sprite_speed(Sprite, Kind, Speed).

%!  restart_cooldown(+Sprite, +World) is semidet.

restart_cooldown(Sprite, World) :-
    activate_sprite(Sprite, World),
    world{tick:Tick} :< World,
    set_fields(sprite{cooldown_start:Tick}, Sprite).

%!  gvgai_push_direction(+Sprite, -Direction) is semidet.
%
%   In GVGAI a sprite pushes in the direction of its displacement, reversed on
%   each axis where that opposes its orientation.

gvgai_push_direction(Sprite, X/Y) :-
    displacement_direction(Sprite, DX/DY),
    sprite{orientation:OrientationX/OrientationY} :< Sprite,
    ( DX*OrientationX < 0 -> X is -DX ; X = DX ),
    ( DY*OrientationY < 0 -> Y is -DY ; Y = DY ).

%!  push_direction(+Sprite, -Direction) is semidet.
%
%   Outside GVGAI, a sprite that has not moved pushes to the right.

push_direction(Sprite, Direction) :-
    displacement_direction(Sprite, Displacement),
    (   Displacement == 0/0
    ->  Direction = 1/0
    ;   Direction = Displacement
    ).

%!  is_head_on(+A, +B) is semidet.

is_head_on(A, B) :-
    displacement_direction(A, Direction),
    displacement_direction(B, OtherDirection),
    opposite_direction(Direction, OtherDirection).

%!  extend_push_chains(+Pushed, +Pusher, +World) is det.
%
%   Add Pushed to each EMPA push chain that contains Pusher, and start a new
%   chain of the two.

extend_push_chains(Pushed, Pusher, World) :-
    world{tick_facts:Facts0} :< World,
    maplist(extend_push_chain(Pushed, Pusher), Facts0, Facts),
    set_fields(world{tick_facts:[chain([Pushed, Pusher])|Facts]}, World).

extend_push_chain(Pushed, Pusher, Fact0, Fact) :-
    (   Fact0 = chain(Sprites),
        sprite_in_list(Pusher, Sprites)
    ->  Fact = chain([Pushed|Sprites])
    ;   Fact = Fact0
    ).

%!  revert_push_chains(+Sprite, +World) is det.
%
%   Step back every sprite of every push chain that contains Sprite.

revert_push_chains(Sprite, World) :-
    world{tick_facts:Facts} :< World,
    revert_push_chains(Facts, Sprite, World).

revert_push_chains([], _, _).
revert_push_chains([Fact|Facts], Sprite, World) :-
    (   Fact = chain(Sprites),
        sprite_in_list(Sprite, Sprites)
    ->  maplist(revert_move(World), Sprites)
    ;   true
    ),
    revert_push_chains(Facts, Sprite, World).

revert_move(World, Sprite) :-
    step_back(Sprite, World).

%!  push_sprite(+Sprite, +Direction, +World) is semidet.
%
%   Move Sprite at its own speed, if its cooldown is over.

push_sprite(Sprite, Direction, World) :-
    mark_dirty(Sprite, World, Kind),
    sprite_speed(Sprite, Kind, Speed),
    move_if_ready(Sprite, Kind, Direction, Speed, World).

%!  push_from_origin(+A, +B, +World) is semidet.
%
%   B pushes A along the displacement of the sprite at the start of B's line of
%   pushers. If that sprite has not moved, A pushes B instead.

push_from_origin(A, B, World) :-
    push_origin(B, World, Origin),
    (   has_moved(Origin)
    ->  push_along(Origin, A, B, World)
    ;   push_origin(A, World, OtherOrigin),
        push_along(OtherOrigin, B, A, World)
    ).

push_origin(Sprite, World, Origin) :-
    list_pushers(3, Sprite, World, Pushers),
    last([Sprite|Pushers], Origin).

push_along(Origin, Pushed, Pusher, World) :-
    push_direction(Origin, Direction),
    push_sprite(Pushed, Direction, World),
    sprite{id:Id} :< Pushed,
    push_field(world{tick_facts:pusher(Id, Pusher)}, World).

%   Pushers are the latest pusher of Sprite, its pusher, and so on, up to MaxCount.
list_pushers(MaxCount, Sprite, World, Pushers) :-
    sprite{id:Id} :< Sprite,
    world{tick_facts:Facts} :< World,
    (   MaxCount > 0,
        memberchk(pusher(Id, Pusher), Facts)
    ->  Pushers = [Pusher|Rest],
        Remaining is MaxCount-1,
        list_pushers(Remaining, Pusher, World, Rest)
    ;   Pushers = []
    ).

%!  step_back_with_pushers(+A, +B, +World) is det.
%
%   Step back A, or B if A has not moved, and up to 6 of its pushers. Nothing
%   moves if either has been killed. B may be `edge`.

step_back_with_pushers(A, B, World) :-
    (   is_alive(A),
        ( B == edge -> true ; is_alive(B) )
    ->  log_block(A, B, World),
        ( ( has_moved(A) ; B == edge ) -> Sprite = A ; Sprite = B ),
        list_pushers(6, Sprite, World, Pushers),
        maplist(revert_move(World), [Sprite|Pushers])
    ;   true
    ).

%!  has_entered(+A, +B, +World) is semidet.
%
%   The last position of A does not overlap B.

has_entered(A, B, World) :-
    sprite{last_x:LastX, last_y:LastY} :< A,
    sprite{x:X, y:Y} :< B,
    world_cell_size(World, CellSize),
    max(abs(X-LastX), abs(Y-LastY)) >= CellSize.

%!  launch_forward(+Sprite, +World) is semidet.
%
%   Move Sprite one more cell along its displacement. Fails if it has none, or
%   would leave the level.

launch_forward(Sprite, World) :-
    has_moved(Sprite),
    displacement_direction(Sprite, Direction),
    shift_one_cell(Sprite, Direction, World),
    world{level:Level} :< World,
    \+ is_out_of_bounds(Sprite, Level).

%!  shift_one_cell(+Sprite, +Direction, +World) is semidet.
%
%   Move Sprite one cell, regardless of its speed, and restart its cooldown.

shift_one_cell(Sprite, Direction, World) :-
    sprite{x:X0, y:Y0} :< Sprite,
    offset_position(X0, Y0, Direction, World, X, Y),
    relocate_sprite(Sprite, X, Y, World),
    restart_cooldown(Sprite, World).
