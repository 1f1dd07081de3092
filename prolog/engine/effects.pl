:- module(effects,
          [ apply_rule/4,      % +Rule, +A, +B, +World
            apply_scoring/4    % +Rule, +A, +B, +World
          ]).
:- use_module(records).
:- use_module(displacement).
:- use_module(inventory).
:- use_module(motion).
:- use_module(report).
:- use_module(rng).
:- use_module(spawning).
:- use_module(sprites).
:- use_module(timers).

/** <module> The implementation of each effect

To add an effect, add a clause to effect/6 and an entry to asp/vgdl/effects.lp. The
entry lists the dialects that have the effect, and its parameters with their defaults.
*/

%!  apply_rule(+Rule, +A, +B, +World) is semidet.
%
%   Fire Rule on the patient A and the agent B, and add its score. Fails, with
%   no change, if the effect's condition does not hold.

apply_rule(Rule, A, B, World) :-
    rule{effect:Effect, params:Params, score:Points} :< Rule,
    world{dialect:Dialect} :< World,
    effect(Effect, Dialect, Params, A, B, World),
    (   Points == 0
    ->  true
    ;   add_score(Points, World)
    ),
    log_firing(Rule, A, B, World).

%!  apply_scoring(+Rule, +A, +B, +World) is det.
%
%   As apply_rule/4, for the dialects that add the score even if the condition
%   does not hold.

apply_scoring(Rule, A, B, World) :-
    log_collision(A, B, World),
    (   apply_rule(Rule, A, B, World)
    ->  true
    ;   rule{score:Points} :< Rule,
        add_score(Points, World)
    ).

%!  effect(+Effect, +Dialect, +Params, +A, +B, +World) is semidet.
%
%   A clause for a dialect or a setting overrides the general clause after it. B is
%   `edge` for an edge rule and `time` for a timed rule; when an addTimer timer
%   fires, A is `time` too. An effect fails if it needs a sprite in such an
%   argument, or if its condition is false.

                 /*******************************
                 *           BLOCKING           *
                 *******************************/

effect(nothing, _, _, _, _, _) =>
    true.
effect(stepBack, paper, _, A, B, World) =>
    block_movement(A, B, World).
effect(stepBack, Dialect, _, A, B, World), has_setting(Dialect, pushing, pushers) =>
    step_back_with_pushers(A, B, World).
effect(stepBack, Dialect, _, A, B, World), has_setting(Dialect, pushing, chains), B \== edge =>
    log_block(A, B, World),
    step_back(A, World),
    revert_push_chains(A, World).
effect(stepBack, _, Params, A, B, World) =>
    log_block(A, B, World),
    (   get_dict(pixelPerfect, Params, true),
        adjacent_position(A, B, World, X, Y)
    ->  relocate_sprite(A, X, Y, World)
    ;   step_back(A, World)
    ).
effect(stepBackIfHasLess, _, Params, A, B, World) =>
    (   has_at_least(A, Params)
    ->  kill_sprite(B, World),
        exhaust_sprite(Params, B, World)
    ;   step_back_with_pushers(A, B, World)
    ).
effect(undoAll, _, Params, A, B, World) =>
    log_block(A, B, World),
    (   get_dict(notStype, Params, ExemptKinds)
    ->  true
    ;   ExemptKinds = []
    ),
    active_sprites(World, Active),
    drop_killed(Active, World, Sprites),
    undo_moves(Sprites, ExemptKinds, World).

                 /*******************************
                 *            MOVING            *
                 *******************************/

effect(bounceForward, paper, _, A, B, World) =>
    world{dirty:Dirty} :< World,
    (   ( \+ is_alive(A) ; sprite_in_list(A, Dirty) )  % removed, or pushed, in this round
    ->  true
    ;   \+ has_moved(A)
    ->  move_one_cell(A, B, World)
    ;   is_alive(B)
    ->  block_movement(A, B, World)
    ;   true
    ).
effect(bounceForward, Dialect, _, A, B, World), has_setting(Dialect, pushing, agent_speed) =>
    gvgai_push_direction(B, Direction),
    lookup_speed(B, World, Speed),
    mark_dirty(A, World, Kind),
    move_actively(A, Kind, Direction, Speed, World),
    set_fields(sprite{orientation:Direction}, A).
effect(bounceForward, Dialect, _, A, B, World), has_setting(Dialect, pushing, pushers) =>
    push_from_origin(A, B, World).
effect(bounceForward, Dialect, _, A, B, World) =>
    push_direction(B, Direction),
    push_sprite(A, Direction, World),
    (   has_setting(Dialect, pushing, chains)
    ->  extend_push_chains(A, B, World)
    ;   true
    ).
effect(conveySprite, _, _, A, B, World) =>
    sprite{orientation:Direction} :< B,
    sprite_kind(B, World, Conveyor),
    kind{params:Params} :< Conveyor,
    mark_dirty(A, World, Kind),
    move_if_ready(A, Kind, Direction, Params.get(strength, 1), World).
effect(catapultForward, _, Params, A, B, World) =>
    (   has_entered(A, B, World),
        launch_forward(A, World)
    ->  exhaust_sprite(Params, B, World)
    ;   true
    ).
effect(pullWithIt, Dialect, Params, A, B, World) =>
    sprite{id:Id} :< A,
    (   has_setting(Dialect, pulls_per_tick, one)
    ->  push_direction(B, Direction),
        Fact = pulled(Id)
    ;   displacement_direction(B, Direction),
        Fact = pulled(Id, Params.group)
    ),
    (   record_tick_fact(Fact, World)
    ->  lookup_speed(B, World, Speed),
        mark_dirty(A, World, Kind),
        move_if_ready(A, Kind, Direction, Speed, World),
        (   get_dict(pixelPerfect, Params, true)
        ->  move_onto(A, B, World)
        ;   true
        )
    ;   true
    ).
effect(align, _, Params, A, B, World) =>
    move_onto(A, B, World),
    (   get_dict(orient, Params, true)
    ->  sprite{orientation:Direction} :< B,
        set_orientation(A, Direction, World)
    ;   true
    ).
effect(teleportToExit, Dialect, _, A, B, World) =>
    sprite_kind(B, World, Portal),
    kind{params:Params} :< Portal,
    (   get_dict(stype, Params, KindName),
        atom(KindName),
        kind_sprites(KindName, World, Candidates),
        drop_killed(Candidates, World, Exits),
        sample_member(Exits, World, Exit)
    ->  move_onto(A, Exit, World),
        (   has_setting(Dialect, teleport_sets, position)
        ->  true
        ;   has_setting(Dialect, teleport_sets, orientation),
            sprite{oriented:true, orientation:Direction} :< Exit
        ->  set_orientation(A, Direction, World),
            restart_cooldown(A, World)
        ;   restart_cooldown(A, World)
        )
    ;   has_setting(Dialect, missing_exit, kills)
    ->  kill_sprite(A, World)
    ;   restart_cooldown(A, World)
    ).
effect(teleportToOther, _, Params, A, B, World) =>
    (   has_entered(A, B, World),
        sprite{kind:KindName} :< B,
        kind_sprites(KindName, World, Portals),
        exclude(same_term(B), Portals, Exits),
        sample_member(Exits, World, Exit)
    ->  move_onto(A, Exit, World),
        restart_cooldown(A, World),
        exhaust_sprite(Params, B, World),
        exhaust_sprite(Params, Exit, World)
    ;   true
    ).
effect(wrapAround, Dialect, _, A, _, World) =>
    sprite{x:X0, y:Y0, orientation:DX/DY} :< A,
    world{level:Level} :< World,
    level{width:Width, height:Height, cell_size:CellSize} :< Level,
    (   DX > 0 -> X = 0,                    Y = Y0
    ;   DX < 0 -> X is (Width-1)*CellSize,  Y = Y0
    ;   DY > 0 -> X = X0,                   Y = 0
    ;   DY < 0 -> X = X0,                   Y is (Height-1)*CellSize
    ;   X = X0, Y = Y0
    ),
    (   has_setting(Dialect, wrap_moves_last_position, true),
        \+ has_moved(A)
    ->  set_fields(sprite{last_x:X, last_y:Y}, A)
    ;   true
    ),
    relocate_sprite(A, X, Y, World),
    restart_cooldown(A, World).
effect(turnAround, Dialect, _, A, _, World) =>
    step_back(A, World),
    (   has_setting(Dialect, turn_drop, one_move)
    ->  move_down(A, -1, World)
    ;   has_setting(Dialect, turn_drop, one_cell)
    ->  shift_one_cell(A, 0/1, World)
    ;   move_down(A, 0, World),
        move_down(A, 0, World)
    ),
    reverse_orientation(A, World).
effect(setSpeedForAll, _, Params, _, _, World) =>
    member_sprites(Params.stype, World, Sprites),
    maplist(set_speed(Params.value, World), Sprites).

                 /*******************************
                 *            TURNING           *
                 *******************************/

effect(reverseDirection, Dialect, _, A, B, World) =>
    (   has_setting(Dialect, reversal_steps_back, true)
    ->  log_block(A, B, World),
        step_back(A, World)
    ;   true
    ),
    reverse_orientation(A, World).
effect(flipDirection, _, _, A, _, World) =>
    sample_direction(World, Direction),
    set_orientation(A, Direction, World).
effect(attractGaze, _, Params, A, B, World) =>
    (   sprite{oriented:true, x:XA, y:YA} :< A,
        sprite{oriented:true, x:XB, y:YB, orientation:DX/DY} :< B
    ->  sample_bernoulli(Params.prob, World, Success)
    ;   Success = false
    ),
    (   Success == false
    ->  true
    ;   set_orientation(A, DX/DY, World),
        (   \+ get_dict(align, Params, true)
        ->  true
        ;   DX =\= 0
        ->  relocate_sprite(A, XA, YB, World)
        ;   relocate_sprite(A, XB, YA, World)
        )
    ).

                 /*******************************
                 *            KILLING           *
                 *******************************/

effect(killSprite, _, _, A, _, World) =>
    kill_sprite(A, World).
effect(killBoth, _, _, A, B, World) =>
    kill_sprite(A, World),
    ignore(kill_sprite(B, World)).
effect(killWithScoreChange, _, Params, A, _, World) =>
    kill_sprite(A, World),
    add_score(Params.value, World).
effect(killAll, Dialect, Params, _, _, World) =>
    (   Dialect == paper
    ->  member_sprites(Params.stype, World, Sprites)
    ;   kind_sprites(Params.stype, World, Sprites)
    ),
    kill_sprites(Sprites, World).
effect(killIfHasLess, _, Params, A, _, World) =>
    has_at_most(A, Params),
    kill_sprite(A, World).
effect(killIfHasMore, _, Params, A, _, World) =>
    has_at_least(A, Params),
    kill_sprite(A, World).
effect(killIfOtherHasMore, _, Params, A, B, World) =>
    has_at_least(B, Params),
    kill_sprite(A, World).
effect(killIfFromAbove, Dialect, _, A, B, World) =>
    sprite{last_y:LastYA} :< A,
    sprite{y:Y, last_y:LastYB} :< B,
    Y > LastYB,
    (   has_setting(Dialect, above_margin, none)
    ->  LastYA > LastYB
    ;   world_cell_size(World, CellSize),
        LastYA > LastYB + CellSize//2
    ),
    kill_sprite(A, World).
effect(killIfFrontal, _, _, A, B, World) =>
    (   has_moved(A)
    ->  is_head_on(A, B)
    ;   true
    ),
    kill_sprite(A, World).
effect(killIfNotFrontal, _, _, A, B, World) =>
    \+ ( has_moved(A), is_head_on(A, B) ),
    kill_sprite(A, World).

                 /*******************************
                 *         TRANSFORMING         *
                 *******************************/

effect(transformTo, paper, Params, A, B, World) =>
    get_dict(stype, Params, KindName),
    transform_in_round(KindName, A, B, World).
effect(transformTo, Dialect, Params, A, _, World), has_setting(Dialect, transform_order, kill_first) =>
    replace_sprite(Params.stype, A, World).
effect(transformTo, _, Params, A, B, World) =>
    ignore(transform_sprite(create_sprite, Params.stype, Params, A, B, World)).
effect(transformToAll, _, Params, _, B, World) =>
    transform_all(Params.stype, Params.stypeTo, Params, B, World).
effect(transformIfCount, _, Params, A, B, World) =>
    member_sprites(Params.stypeCount, World, Sprites),
    length(Sprites, Count),
    between(Params.geq, Params.leq, Count),
    ignore(transform_sprite(force_create_sprite, Params.stype, Params, A, B, World)).
effect(transformToRandomChild, _, Params, A, B, World) =>
    world{kinds:Kinds} :< World,
    get_dict(Params.stype, Kinds, Parent),
    kind{descendants:KindNames} :< Parent,
    (   sample_member(KindNames, World, KindName)
    ->  ignore(transform_sprite(create_sprite, KindName, Params, A, B, World))
    ;   true
    ).
effect(transformToSingleton, _, Params, A, B, World) =>
    transform_all(Params.stype, Params.stype_other, Params, B, World),
    (   transform_sprite(force_create_sprite, Params.stype, Params, A, B, World)
    ->  (   get_dict(takeOrientation, Params, true),
            sprite{orientation:Direction} :< B
        ->  world{dirty:[New|_]} :< World,
            opposite_direction(Direction, Opposite),
            set_fields(sprite{oriented:true, orientation:Opposite}, New)
        ;   true
        )
    ;   true
    ).

                 /*******************************
                 *           SPAWNING           *
                 *******************************/

effect(spawn, _, Params, A, _, World) =>
    sample_bernoulli(Params.prob, World, Success),
    (   Success == true
    ->  spawn_at_sprite(Params.stype, A, World)
    ;   true
    ).
effect(cloneSprite, _, _, A, _, World) =>
    sprite{kind:KindName} :< A,
    spawn_at_sprite(KindName, A, World).
effect(spawnIfHasMore, _, Params, A, _, World) =>
    has_at_least(A, Params),
    spawn_at_sprite(Params.stype, A, World),
    (   get_dict(spend, Params, Cost)
    ->  spend_resource(A, Params.resource, Cost, World)
    ;   true
    ).
effect(spawnIfHasLess, _, Params, A, _, World) =>
    has_at_most(A, Params),
    spawn_at_sprite(Params.stype, A, World).
effect(spawnBehind, _, Params, _, B, World) =>
    spawn_adjacent(0/0, Params.put(stepBack, true), B, World).
effect(spawnAbove, _, Params, _, B, World) =>
    spawn_adjacent(0/(-1), Params, B, World).
effect(spawnBelow, _, Params, _, B, World) =>
    spawn_adjacent(0/1, Params, B, World).
effect(spawnLeft, _, Params, _, B, World) =>
    spawn_adjacent((-1)/0, Params, B, World).
effect(spawnRight, _, Params, _, B, World) =>
    spawn_adjacent(1/0, Params, B, World).

                 /*******************************
                 *  RESOURCES, HEALTH AND SCORE *
                 *******************************/

effect(collectResource, paper, Params, A, B, World) =>
    sprite{kind:Resource} :< A,
    add_resource(B, Resource, Params.value, 0, Params.limit, World),
    kill_sprite(A, World).
effect(collectResource, Dialect, Params, A, B, World), has_setting(Dialect, resource_change, if_fits) =>
    (   resource_value(A, World, Resource, Value)
    ->  resource_capacity(Resource, World, Limit),
        resource_count(B, Resource, Count),
        Count < Limit,
        add_resource(B, Resource, Value, 0, Limit, World),
        kill_if_flag(killResource, Params, A, World)
    ;   true
    ).
effect(collectResource, Dialect, _, A, B, World) =>
    (   resource_value(A, World, Resource, Value)
    ->  add_clamped(B, Resource, Value, World)
    ;   true
    ),
    (   has_setting(Dialect, collection_kills, true)
    ->  kill_sprite(A, World)
    ;   true
    ).
effect(collectResourceIfHeld, _, Params, A, B, World) =>
    resource_count(B, Params.heldResource, Count),
    Count >= Params.value,
    kill_if_flag(killResource, Params, A, World),
    (   resource_value(A, World, Resource, Value),
        add_resource_if_fits(B, Resource, Value, World)
    ->  true
    ;   override_score(0, Params, World)
    ).
effect(changeResource, Dialect, Params, A, B, World), has_setting(Dialect, resource_change, if_fits) =>
    add_resource_if_fits(A, Params.resource, Params.value, World),
    kill_if_flag(killResource, Params, B, World).
effect(changeResource, _, Params, A, _, World) =>
    change_resource(A, Params.resource, Params.value, World).
effect(addResource, _, Params, A, B, World) =>
    kill_sprite(A, World),
    ignore(change_resource(B, Params.resource, Params.value, World)).
effect(removeResource, Dialect, Params, A, B, World) =>
    effect(addResource, Dialect, Params, A, B, World).
effect(addHealthPoints, _, Params, A, B, World) =>
    sprite_health(A, World, Health0, Max),
    Health is Health0 + Params.value,
    Health < Max,
    set_health(A, Health, World),
    kill_if_flag(killSecond, Params, B, World).
effect(addHealthPointsToMax, _, Params, A, _, World) =>
    sprite_health(A, World, Health0, Max),
    Health is min(Max, Health0 + Params.value),
    set_health(A, Health, World).
effect(subtractHealthPoints, _, Params, A, B, World) =>
    sprite_health(A, World, Health0, _),
    Health is Health0 - Params.value,
    set_health(A, Health, World),
    (   Health > Params.limit
    ->  true
    ;   kill_sprite(A, World),
        (   B == time
        ->  true
        ;   override_score(Params.scoreChangeIfKilled, Params, World)
        )
    ).
effect(changeScore, _, Params, _, _, World) =>
    add_score(Params.value, World).

                 /*******************************
                 *      SHIELDS AND TIMERS      *
                 *******************************/

effect(shieldFrom, _, Params, A, _, World) =>
    sprite{kind:KindName} :< A,
    _{stype:Agent, ftype:Effect} :< Params,
    ignore(record_tick_fact(shield(KindName, Agent, Effect), World)).
effect(addTimer, _, Params, _, _, World) =>
    add_timer(Params, World).

reverse_orientation(Sprite, World) :-
    sprite{orientation:Direction} :< Sprite,
    opposite_direction(Direction, Opposite),
    set_orientation(Sprite, Opposite, World).

%   Record Fact for the rest of the tick. Fails if it is already recorded.
record_tick_fact(Fact, World) :-
    world{tick_facts:Facts} :< World,
    \+ memberchk(Fact, Facts),
    push_field(world{tick_facts:Fact}, World).
