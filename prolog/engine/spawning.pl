:- module(spawning,
          [ spawn_sprite/4,        % +KindName, +X, +Y, +World
            spawn_at_sprite/3,     % +KindName, +Sprite, +World
            spawn_adjacent/4,      % +Direction, +Params, +Sprite, +World
            transform_sprite/6,    % +Constructor, +KindName, +Params, +A, +B, +World
            transform_all/5,       % +From, +To, +Params, +B, +World
            transform_in_round/4,  % +KindName, +A, +B, +World
            replace_sprite/3,      % +KindName, +Sprite, +World
            exhaust_sprite/3,      % +Params, +Sprite, +World
            create_queued/1,       % +World
            has_oriented_class/2,  % +Sprite, +World
            kill_if_flag/4         % +Flag, +Params, +Sprite, +World
          ]).
:- use_module(records).
:- use_module(motion).
:- use_module(sprites).

/** <module> Spawning and transformation, for effects and classes */

%!  spawn_sprite(+KindName, +X, +Y, +World) is det.
%!  spawn_at_sprite(+KindName, +Sprite, +World) is semidet.
%
%   Create a sprite of KindName, unless a singleton or the level's capacity prevents it.
%   A dialect may queue the creation until create_queued/1.

spawn_sprite(KindName, X, Y, World) :-
    world{dialect:Dialect} :< World,
    (   has_setting(Dialect, creation, queued)
    ->  push_field(world{tick_facts:queued_sprite(KindName, X, Y)}, World)
    ;   create_sprite(KindName, X, Y, World, _)
    ->  true
    ;   true
    ).

spawn_at_sprite(KindName, Sprite, World) :-
    sprite{x:X, y:Y} :< Sprite,
    spawn_sprite(KindName, X, Y, World).

%!  create_queued(+World) is det.
%
%   Create the queued sprites, earliest first. Killed sprites no longer count
%   for singletons. A new avatar takes control from a killed one.

create_queued(World) :-
    world{tick_facts:Facts} :< World,
    create_queued(Facts, World).

create_queued([], _).
create_queued([Fact|Earlier], World) :-
    create_queued(Earlier, World),
    (   Fact = queued_sprite(KindName, X, Y),
        world{killed_kinds:KilledKinds} :< World,
        is_singleton_free(KindName, KilledKinds, World),
        force_create_sprite(KindName, X, Y, World, Sprite)
    ->  claim_control(Sprite, World)
    ;   true
    ).

%   Sprite receives the actions from now on, if it is an avatar and no living one does.
claim_control(Sprite, World) :-
    (   is_avatar(Sprite, World),
        world{avatar_id:AvatarId} :< World,
        sprite{id:AvatarId, status:alive} :< Controlled,
        active_sprites(World, Active),
        \+ memberchk(Controlled, Active)
    ->  sprite{id:Id} :< Sprite,
        set_fields(world{avatar_id:Id}, World)
    ;   true
    ).

is_avatar(Sprite, World) :-
    sprite_kind(Sprite, World, Kind),
    kind{behaviour:avatar(_)} :< Kind.

%!  replace_sprite(+KindName, +Sprite, +World) is semidet.
%
%   Kill Sprite, and then create or queue a sprite of KindName at its position.

replace_sprite(KindName, Sprite, World) :-
    sprite{x:X, y:Y} :< Sprite,
    world{dialect:Dialect} :< World,
    kill_sprite(Sprite, World),
    (   has_setting(Dialect, creation, queued)
    ->  spawn_sprite(KindName, X, Y, World)
    ;   create_sprite(KindName, X, Y, World, NewSprite)
    ->  inherit_fields(Dialect, _{}, Sprite, NewSprite, World),
        claim_control(NewSprite, World)
    ;   true
    ).

%!  exhaust_sprite(+Params, +Sprite, +World) is semidet.
%
%   Replace Sprite with a sprite of `exhaustStype`, if Params has that.

exhaust_sprite(Params, Sprite, World) :-
    (   get_dict(exhaustStype, Params, KindName)
    ->  replace_sprite(KindName, Sprite, World)
    ;   true
    ).

%!  spawn_adjacent(+Direction, +Params, +Sprite, +World) is semidet.
%
%   Create an `stype` sprite one cell from Sprite. With `stepBack`, create it
%   one cell from Sprite's last position, and only if Sprite no longer overlaps
%   that position.

spawn_adjacent(DX/DY, Params, Sprite, World) :-
    sprite{x:X0, y:Y0, last_x:LastX, last_y:LastY} :< Sprite,
    (   \+ get_dict(stepBack, Params, true)
    ->  offset_position(X0, Y0, DX/DY, World, X, Y),
        spawn_sprite(Params.stype, X, Y, World)
    ;   has_left_last_position(Sprite, World)
    ->  offset_position(LastX, LastY, DX/DY, World, X, Y),
        spawn_sprite(Params.stype, X, Y, World)
    ;   true
    ).

%!  transform_sprite(+Constructor, +KindName, +Params, +A, +B, +World) is semidet.
%
%   Replace A with a sprite of KindName, which becomes the head of the world's
%   dirty list. Constructor is `create_sprite`, or `force_create_sprite` to
%   ignore singletons. Fails if no sprite is created.

transform_sprite(Constructor, KindName, Params, A, B, World) :-
    sprite{id:Id, x:X, y:Y, status:Status} :< A,
    Status \== dead_avatar,
    call(Constructor, KindName, X, Y, World, NewSprite),
    world{dialect:Dialect} :< World,
    inherit_fields(Dialect, Params, A, NewSprite, World),
    (   world{avatar_id:Id} :< World,
        is_avatar(NewSprite, World)
    ->  sprite{id:NewId} :< NewSprite,
        set_fields(world{avatar_id:NewId}, World)
    ;   true
    ),
    remove_sprite(A, removed, World),
    kill_if_flag(killSecond, Params, B, World).

inherit_fields(Dialect, Params, OldSprite, NewSprite, _), has_setting(Dialect, transform_keeps, state) =>
    sprite{last_x:X, last_y:Y, inventory:Inventory, health:Health,
           orientation:Orientation} :< OldSprite,
    set_fields(sprite{last_x:X, last_y:Y, inventory:Inventory, health:Health}, NewSprite),
    (   (   get_dict(forceOrientation, Params, true)
        ;   sprite{oriented:true} :< OldSprite,
            sprite{oriented:true, orientation:0/0} :< NewSprite
        )
    ->  set_fields(sprite{orientation:Orientation}, NewSprite)
    ;   true
    ).
inherit_fields(Dialect, _, OldSprite, NewSprite, World) =>
    (   \+ ( has_oriented_class(OldSprite, World), has_oriented_class(NewSprite, World) )
    ->  true
    ;   has_setting(Dialect, transform_keeps, inventory)
    ->  sprite{inventory:Inventory, orientation:Orientation} :< OldSprite,
        set_fields(sprite{inventory:Inventory, orientation:Orientation}, NewSprite)
    ;   inherit_orientation(OldSprite, NewSprite, World)
    ).

%   An avatar's orientation is a unit vector with a separate length. That of any
%   other sprite includes the length, which multiplies its speed.
inherit_orientation(OldSprite, NewSprite, World) :-
    sprite{orientation:DX0/DY0, class_state:ClassState} :< OldSprite,
    ( ClassState = orientation_length(Scale) -> true ; Scale = 1 ),
    (   is_avatar(NewSprite, World)
    ->  DX is sign(DX0),
        DY is sign(DY0),
        Length is (abs(DX0) + abs(DY0)) * Scale,
        set_fields(sprite{class_state:orientation_length(Length)}, NewSprite)
    ;   DX is DX0*Scale,
        DY is DY0*Scale
    ),
    set_fields(sprite{orientation:DX/DY}, NewSprite).

%!  has_oriented_class(+Sprite, +World) is semidet.

has_oriented_class(Sprite, World) :-
    sprite_kind(Sprite, World, Kind),
    kind{properties:Properties} :< Kind,
    memberchk(oriented, Properties).

%!  transform_all(+From, +To, +Params, +B, +World) is det.
%
%   Transform every sprite of exactly the kind From, including those killed in this tick.

transform_all(From, To, Params, B, World) :-
    kind_sprites(From, World, Sprites),
    maplist(force_transform(To, Params, B, World), Sprites).

force_transform(To, Params, B, World, A) :-
    ignore(transform_sprite(force_create_sprite, To, Params, A, B, World)).

%!  transform_in_round(+KindName, +A, +B, +World) is det.
%
%   transformTo in the paper's dialect. The new sprite counts as moved if A did.
%   It records the kinds that it has had in this tick, because a transformation
%   to one of them blocks instead. Two rules that transform A to the same kind
%   create one sprite.

transform_in_round(KindName, A, B, World) :-
    sprite{id:Id, kind:OldKindName, x:X, y:Y, last_x:LastX, last_y:LastY,
           class_state:ClassState} :< A,
    world{dirty:Dirty} :< World,
    (   ClassState = transformed(_, EarlierKinds)
    ->  KindHistory = [OldKindName|EarlierKinds]
    ;   KindHistory = [OldKindName]
    ),
    (   memberchk(KindName, KindHistory)
    ->  block_movement(A, B, World)
    ;   member(Duplicate, Dirty),
        sprite{kind:KindName, class_state:transformed(Id, _)} :< Duplicate
    ->  true
    ;   force_create_sprite(KindName, X, Y, World, NewSprite)
    ->  set_fields(sprite{last_x:LastX, last_y:LastY, class_state:transformed(Id, KindHistory)},
                   NewSprite),
        kill_sprite(A, World)
    ;   block_movement(A, B, World)
    ).

%!  kill_if_flag(+Flag, +Params, +Sprite, +World) is det.
%
%   Kill Sprite if the parameter Flag is true, unless Sprite is `edge` or `time`.

kill_if_flag(Flag, Params, Sprite, World) :-
    (   get_dict(Flag, Params, true)
    ->  ignore(kill_sprite(Sprite, World))
    ;   true
    ).
