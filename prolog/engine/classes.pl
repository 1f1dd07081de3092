:- module(classes,
          [ resolve_behaviour/5,  % +Class, +Dialect, +Params, +Properties, -Behaviour
            class_lifetime/4,     % +Class, +Dialect, +Params, -Lifetime
            needs_update/2,       % +Sprite, +Kind
            cooldown_start/4,     % +Kind, +World, +MoveTick, -CooldownStart
            update_sprite/5       % +Behaviour, +Sprite, +Kind, +Action, +World
          ]).
:- use_module(library(aggregate)).
:- use_module(records).
:- use_module(avatars).
:- use_module(chasers).
:- use_module(dialect_settings).
:- use_module(motion).
:- use_module(rng).
:- use_module(spawning).
:- use_module(sprites).

/** <module> The per-tick update of each sprite class

To add a class, add an entry to asp/vgdl/classes.lp. Unless it is static or has
constant velocity, name its behaviour in class_behaviour/3 and add a clause for
that behaviour to update_sprite/5.
*/

%!  resolve_behaviour(+Class, +Dialect, +Params, +Properties, -Behaviour) is det.

resolve_behaviour(Class, Dialect, Params, Properties, Behaviour) :-
    (   class_behaviour(Class, Dialect, Base)
    ->  true
    ;   memberchk(avatar, Properties)
    ->  Base = avatar(moving)
    ;   memberchk(static, Properties)
    ->  Base = static
    ;   Base = constant_velocity
    ),
    (   has_setting(Dialect, orientation_moves, any_class),
        get_dict(orientation, Params, _),
        \+ memberchk(oriented, Properties),
        drifting_behaviour(Base, Behaviour)
    ->  true
    ;   Behaviour = Base
    ).

%   A drifting sprite moves along its orientation before the rest of its update.
drifting_behaviour(avatar(Controls), avatar(drifting(Controls))) :-
    Controls \== scripted.
drifting_behaviour(chaser(Scope),    drifting(chaser(Scope))).
drifting_behaviour(random_step,      drifting(random_step)).

class_behaviour(scripted,                _, scripted).
class_behaviour(scripted_avatar,         _, avatar(scripted)).
class_behaviour('OrientedAvatar',        _, avatar(oriented)).
class_behaviour('ShootAvatar',           _, avatar(oriented)).
class_behaviour('FlakAvatar',            _, avatar(flak)).
class_behaviour('MissileAvatar',         _, avatar(ongoing)).
class_behaviour('OngoingAvatar',         _, avatar(ongoing)).
class_behaviour('OngoingShootAvatar',    _, avatar(ongoing)).
class_behaviour('OngoingTurningAvatar',  _, avatar(ongoing_turning)).
class_behaviour('RandomMissile',         _, random_missile).
class_behaviour('Spreader',              _, spreader).
class_behaviour('SpawnPointMultiSprite', _, spawner(all)).
class_behaviour('BomberRandomMissile',   _, bomber(any)).
class_behaviour('RandomBomber',          _, random_bomber).
class_behaviour('Chaser',                _, chaser(all_targets)).
class_behaviour('Fleeing',               _, chaser(all_targets)).
class_behaviour('AStarChaser',           _, chaser(all_targets)).
class_behaviour('LOSChaser',             _, chaser(in_sight)).
class_behaviour('PathChaser',            _, path_chaser(nearest)).
class_behaviour('PathAltChaser',         _, path_chaser(locked)).
class_behaviour('RandomPathAltChaser',   _, path_chaser(locked)).
class_behaviour(Class, Dialect, Behaviour) :-
    dialect_setting(Dialect, behaviour(Class), Behaviour).

%!  class_lifetime(+Class, +Dialect, +Params, -Lifetime) is det.
%
%   A sprite is removed in its update number Lifetime, unless that is `none`.

class_lifetime(Class, Dialect, Params, Lifetime) :-
    (   aggregate_all(min(Update), final_update(Class, Dialect, Params, Update), Lifetime)
    ->  true
    ;   Lifetime = none
    ).

final_update(_, _, Params, Update) :-
    get_dict(timeToLive, Params, Ticks),
    Ticks >= 0,
    Update is Ticks+1.
final_update(Class, Dialect, Params, Update) :-
    memberchk(Class, ['Flicker', 'OrientedFlicker', 'Spreader']),
    dialect_setting(Dialect, extra_flicker_updates, ExtraUpdates),
    Update is Params.limit + ExtraUpdates.

%!  needs_update(+Sprite, +Kind) is semidet.
%
%   An update can change Sprite, so it must stay active. Of the avatars, only
%   the controlled one is updated, and it is always active.

:- inline(needs_update/2).
needs_update(Sprite, Kind) :-
    kind{behaviour:Behaviour, lifetime:Lifetime} :< Kind,
    (   Lifetime \== none
    ->  true
    ;   Behaviour == constant_velocity
    ->  sprite{oriented:true} :< Sprite,
        sprite_speed(Sprite, Kind, Speed),
        Speed =\= 0
    ;   Behaviour \== static,
        Behaviour \= avatar(_)
    ).

%!  update_sprite(+Behaviour, +Sprite, +Kind, +Action, +World) is det.
%
%   Run the update of Sprite for this tick.

update_sprite(static, _, _, _, _).
update_sprite(scripted, Sprite, _, _, World) :-
    follow_script(Sprite, World).
update_sprite(constant_velocity, Sprite, Kind, _, World) :-
    move_passively(Sprite, Kind, World).
update_sprite(random_missile, Sprite, Kind, _, World) :-
    (   sprite_age(Sprite, World, 1)
    ->  sample_direction(World, Direction),
        set_fields(sprite{orientation:Direction}, Sprite)
    ;   true
    ),
    move_passively(Sprite, Kind, World).
update_sprite(spreader, Sprite, Kind, _, World) :-
    move_passively(Sprite, Kind, World),
    (   sprite_age(Sprite, World, 2)
    ->  maplist(spread_sprite(Sprite, Kind, World), [up, left, down, right])
    ;   true
    ).
update_sprite(spawner(Selector), Sprite, Kind, _, World) :-
    update_gvgai_spawner(Selector, Sprite, Kind, World).
update_sprite(bomber(Selector), Sprite, Kind, _, World) :-
    update_gvgai_spawner(Selector, Sprite, Kind, World),
    move_passively(Sprite, Kind, World).
update_sprite(random_bomber, Sprite, Kind, Action, World) :-
    sample_direction(World, Direction),
    move_actively(Sprite, Kind, Direction, 0, World),
    update_sprite(bomber(stype), Sprite, Kind, Action, World).
update_sprite(empa_spawner, Sprite, Kind, _, World) :-
    update_empa_spawner(Sprite, Kind, World).
update_sprite(empa_bomber, Sprite, Kind, _, World) :-
    (   is_delayed_cooldown_over(Sprite, Kind, World)
    ->  sprite{orientation:Direction} :< Sprite,
        sprite_speed(Sprite, Kind, Speed),
        translate_sprite(Sprite, Direction, Speed, World)
    ;   true
    ),
    update_empa_spawner(Sprite, Kind, World).
update_sprite(empa_random_walk, Sprite, Kind, _, World) :-
    (   is_delayed_cooldown_over(Sprite, Kind, World)
    ->  sample_direction(World, Direction),
        sprite_speed(Sprite, Kind, Speed),
        translate_sprite(Sprite, Direction, Speed, World)
    ;   true
    ).
update_sprite(clock_spawner, Sprite, Kind, _, World) :-
    world{tick:Tick} :< World,
    set_fields(sprite{cooldown_start:Tick}, Sprite),  % its cooldown never elapses, so it cannot be pushed
    update_clock_spawner(Sprite, Kind, World).
update_sprite(clock_bomber, Sprite, Kind, _, World) :-
    move_passively(Sprite, Kind, World),
    update_clock_spawner(Sprite, Kind, World).
update_sprite(drifting(Behaviour), Sprite, Kind, Action, World) :-
    move_passively(Sprite, Kind, World),
    update_sprite(Behaviour, Sprite, Kind, Action, World).
update_sprite(random_step, Sprite, Kind, _, World) :-
    (   is_cooldown_over(Sprite, Kind, World)
    ->  sample_direction(World, Direction),
        move_actively(Sprite, Kind, Direction, 0, World)
    ;   true
    ).
update_sprite(random_walk, Sprite, Kind, _, World) :-
    step_randomly(Sprite, Kind, World).
update_sprite(chaser(Scope), Sprite, Kind, _, World) :-
    chase_targets(Scope, Sprite, Kind, World).
update_sprite(path_chaser(Targeting), Sprite, Kind, _, World) :-
    follow_path(Targeting, Sprite, Kind, World).
update_sprite(avatar(Controls), Sprite, Kind, Action, World) :-
    sprite{id:Id} :< Sprite,
    kind{properties:Properties} :< Kind,
    (   \+ world{avatar_id:Id} :< World
    ->  true
    ;   memberchk(action(Action), Properties)
    ->  apply_action(Controls, Action, Sprite, Kind, World)
    ;   apply_action(Controls, wait, Sprite, Kind, World)
    ).

%   The current update is number Age of Sprite, counted from 1.
sprite_age(Sprite, World, Age) :-
    sprite{first_tick:FirstTick} :< Sprite,
    world{tick:Tick} :< World,
    Tick-FirstTick+1 =:= Age.

%   EMPA's Bomber and RandomNPC move one update later than its other classes.
is_delayed_cooldown_over(Sprite, Kind, World) :-
    sprite{cooldown_start:CooldownStart} :< Sprite,
    kind{cooldown:Cooldown} :< Kind,
    world{tick:Tick} :< World,
    (Tick-CooldownStart) mod Cooldown =:= 0.

%!  cooldown_start(+Kind, +World, +MoveTick, -CooldownStart) is det.
%
%   CooldownStart is the start of the cooldown of a sprite of Kind that moved
%   itself in MoveTick.

cooldown_start(Kind, World, MoveTick, CooldownStart) :-
    kind{behaviour:Behaviour} :< Kind,
    world{dialect:Dialect} :< World,
    (   has_setting(Dialect, cooldown, periodic),
        \+ memberchk(Behaviour, [empa_bomber, empa_random_walk])
    ->  CooldownStart is MoveTick+1
    ;   CooldownStart = MoveTick
    ).

spread_sprite(Sprite, Kind, World, Action) :-
    kind{name:KindName, params:Params} :< Kind,
    sample_bernoulli(Params.spreadprob, World, Success),
    (   Success == true
    ->  action_direction(Action, Direction),
        spawn_adjacent(Direction, _{stype:KindName}.put(Params), Sprite, World)
    ;   true
    ).


                 /*******************************
                 *           SPAWNERS           *
                 *******************************/

%   GVGAI adds FirstTick to Tick, where a subtraction would be expected.
update_gvgai_spawner(Selector, Sprite, Kind, World) :-
    sprite{first_tick:FirstTick} :< Sprite,
    kind{cooldown:Cooldown, params:Params} :< Kind,
    world{tick:Tick} :< World,
    (   (FirstTick+Tick) mod Cooldown =:= 0
    ->  get_dict(prob, Params, Probability),
        sample_bernoulli(Probability, World, Success)
    ;   Success = false
    ),
    (   Success == true
    ->  select_spawn_kinds(Selector, Params, World, KindNames),
        maplist(spawn_child(Sprite, Params, World), KindNames),
        (   is_spawn_limit_reached(Sprite, Params)
        ->  remove_sprite(Sprite, removed, World)
        ;   true
        )
    ;   true
    ).

select_spawn_kinds(stype, Params, _, [KindName]) :-
    get_dict(stype, Params, KindName).
select_spawn_kinds(all, Params, _, KindNames) :-
    get_dict(stypes, Params, KindNames).
select_spawn_kinds(any, Params, World, [KindName]) :-
    sample_member(Params.stypeMissile, World, KindName).

spawn_child(Sprite, Params, World, KindName) :-
    sprite{x:X, y:Y, orientation:ParentOrientation} :< Sprite,
    (   create_sprite(KindName, X, Y, World, Child)
    ->  increment_spawn_count(Sprite),
        param_direction(Params, spawnorientation, SpawnOrientation),
        (   SpawnOrientation \== 0/0
        ->  set_fields(sprite{orientation:SpawnOrientation}, Child)
        ;   sprite{orientation:0/0} :< Child
        ->  set_fields(sprite{orientation:ParentOrientation}, Child)
        ;   true
        )
    ;   true
    ).

%   EMPA's spawners use the global tick, with phase 3 for periods of 11 or more.
update_empa_spawner(Sprite, Kind, World) :-
    kind{params:Params} :< Kind,
    world{tick:Tick} :< World,
    get_dict(spawnCooldown, Params, Period),
    (   is_spawn_limit_reached(Sprite, Params)
    ->  remove_sprite(Sprite, removed, World)
    ;   ( Period >= 11 -> Phase = 3 ; Phase = 0 ),
        (Tick+1) mod Period =:= Phase
    ->  attempt_spawn(Sprite, Params, World)
    ;   true
    ).

%   The period is `cooldown`, on the global tick. The spawner expires with its last child.
update_clock_spawner(Sprite, Kind, World) :-
    kind{cooldown:Period, params:Params} :< Kind,
    world{tick:Tick} :< World,
    (   (Tick+1) mod Period =:= 0
    ->  attempt_spawn(Sprite, Params, World),
        (   is_spawn_limit_reached(Sprite, Params)
        ->  expire_sprite(Sprite, World)
        ;   true
        )
    ;   true
    ).

%   An attempt that a singleton prevents still counts towards `total`.
attempt_spawn(Sprite, Params, World) :-
    sample_bernoulli(Params.prob, World, Success),
    (   Success == true
    ->  spawn_at_sprite(Params.stype, Sprite, World),
        increment_spawn_count(Sprite)
    ;   true
    ).

increment_spawn_count(Sprite) :-
    (   sprite{class_state:spawn_count(Count0)} :< Sprite
    ->  Count is Count0+1
    ;   Count = 1
    ),
    set_fields(sprite{class_state:spawn_count(Count)}, Sprite).

is_spawn_limit_reached(Sprite, Params) :-
    sprite{class_state:spawn_count(Count)} :< Sprite,
    get_dict(total, Params, Total),
    Total > 0,
    Count >= Total.
