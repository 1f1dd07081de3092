:- module(avatars, [apply_action/5]).    % +Controls, +Action, +Avatar, +Kind, +World
:- use_module(records).
:- use_module(inventory).
:- use_module(motion).
:- use_module(spawning).
:- use_module(sprites).

/** <module> Action handling for each avatar class */

%!  apply_action(+Controls, +Action, +Avatar, +Kind, +World) is det.
%
%   Controls is the argument of the behaviour avatar(Controls). Action is
%   `wait`, or an action of the avatar's class.

apply_action(scripted, _, Avatar, _, World) :-
    follow_script(Avatar, World).
apply_action(moving, Action, Avatar, Kind, World) :-
    (   action_direction(Action, Direction)
    ->  move_actively(Avatar, Kind, Direction, 0, World)
    ;   true
    ).
apply_action(drifting(Controls), Action, Avatar, Kind, World) :-
    move_passively(Avatar, Kind, World),
    apply_action(Controls, Action, Avatar, Kind, World).
apply_action(oriented, Action, Avatar, Kind, World) :-
    (   action_direction(Action, Direction)
    ->  move_actively(Avatar, Kind, Direction, 0, World),
        (   has_moved(Avatar)
        ->  set_fields(sprite{orientation:Direction}, Avatar),
            world{dialect:Dialect} :< World,
            (   has_setting(Dialect, transform_keeps, orientation)
            ->  record_orientation_length(Avatar)
            ;   true
            )
        ;   true
        )
    ;   handle_shooting(Action, Avatar, Kind, World)
    ).
apply_action(flak, Action, Avatar, Kind, World) :-
    (   Action == use
    ->  ignore(fire_flak(Avatar, Kind, World))
    ;   apply_action(moving, Action, Avatar, Kind, World)
    ).
apply_action(ongoing, Action, Avatar, Kind, World) :-
    (   action_direction(Action, Direction)
    ->  set_fields(sprite{orientation:Direction}, Avatar)
    ;   true
    ),
    move_passively(Avatar, Kind, World),
    handle_shooting(Action, Avatar, Kind, World).
apply_action(ongoing_turning, Action, Avatar, Kind, World) :-
    sprite{orientation:Orientation, last_x:X, last_y:Y} :< Avatar,
    (   action_direction(Action, Direction),
        opposite_direction(Direction, Orientation)
    ->  apply_action(ongoing, wait, Avatar, Kind, World)
    ;   apply_action(ongoing, Action, Avatar, Kind, World)
    ),
    kind{params:Params} :< Kind,
    (   get_dict(spawnBehind, Params, KindName),
        has_left_last_position(Avatar, World)
    ->  spawn_sprite(KindName, X, Y, World)
    ;   true
    ).

%   py-vgdl's oriented avatar has its last move in pixels as its orientation. Here the
%   orientation stays a unit vector, and spawning:inherit_orientation/3 reads the length.
record_orientation_length(Avatar) :-
    sprite{x:X, y:Y, last_x:LastX, last_y:LastY} :< Avatar,
    Length is abs(X-LastX) + abs(Y-LastY),
    set_fields(sprite{class_state:orientation_length(Length)}, Avatar).

handle_shooting(Action, Avatar, Kind, World) :-
    kind{params:Params} :< Kind,
    (   Action == use,
        get_dict(stype, Params, Weapons),
        select_weapon(Weapons, Params.get(ammo, []), Avatar, Weapon, Ammo),
        sprite{x:X0, y:Y0, orientation:Direction} :< Avatar,
        offset_position(X0, Y0, Direction, World, X, Y),
        create_sprite(Weapon, X, Y, World, Projectile)
    ->  (   sprite{oriented:true} :< Projectile,
            world{dialect:Dialect} :< World,
            (   has_setting(Dialect, aimed_shots, any_oriented)
            ->  true
            ;   has_oriented_class(Projectile, World)
            )
        ->  set_fields(sprite{orientation:Direction}, Projectile)
        ;   true
        ),
        (   Ammo = [Resource|_]
        ->  spend_resource(Avatar, Resource, 1, World)
        ;   true
        )
    ;   true
    ).

%   Weapon is the first weapon that needs no ammunition or has some. The head of
%   Ammo, if any, is its ammunition resource.
select_weapon([First|Weapons], Ammo0, Avatar, Weapon, Ammo) :-
    (   Ammo0 = [Resource|OtherAmmo],
        resource_count(Avatar, Resource, Count),
        Count < 1
    ->  select_weapon(Weapons, OtherAmmo, Avatar, Weapon, Ammo)
    ;   Weapon = First,
        Ammo = Ammo0
    ).

fire_flak(Avatar, Kind, World) :-
    sprite{x:X, y:Y} :< Avatar,
    kind{params:Params} :< Kind,
    get_dict(stype, Params, Weapon),
    create_sprite(Weapon, X, Y, World, _),
    (   get_dict(ammo, Params, Resource)
    ->  resource_count(Avatar, Resource, Count),
        Count > Params.minAmmo,
        spend_resource(Avatar, Resource, Params.ammoCost, World)
    ;   true
    ).
