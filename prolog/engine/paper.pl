:- module(paper, [run_tick/2, schedule_rules/2]).
:- use_module(library(assoc)).
:- use_module(records).
:- use_module(effects).
:- use_module(motion).
:- use_module(report).
:- use_module(spatial_grid).
:- use_module(sprites).

/** <module> A tick in the dialect of Pouncy & Gershman (2022)

The avatar moves one cell, and collisions are resolved in rounds until none is
left. A collision blocks unless some rule applies to it, and a block cancels all
movement of the tick. The order of a theory's statements has no effect.
*/

%!  run_tick(+Action, +World) is det.

run_tick(Action, World) :-
    (   action_direction(Action, Direction),
        world{active:[Avatar|Others], avatar_id:Id} :< World,
        sprite{id:Id} :< Avatar
    ->  push_field(world{tick_facts:action_direction(Direction)}, World),
        maplist(register_in_cell(World), Others),
        move_one_cell(Avatar, none, World),
        empty_assoc(Visited),
        run_rounds(Visited, World),
        world{active:Active, activated:Activated, tick_facts:Facts} :< World,
        (   memberchk(blocked, Facts)
        ->  Blocked = true
        ;   Blocked = false
        ),
        finalise_sprites(Active, Blocked),
        finalise_sprites(Activated, Blocked)
    ;   true
    ).

%   Sprites other than the avatar are active only in a state that was overridden.
register_in_cell(World, Sprite) :-
    sprite{x:X, y:Y} :< Sprite,
    world{level:Level} :< World,
    covered_cells(X, Y, Level, [Cell]),
    register_sprite(Cell, Sprite, World, _, _).

%   The keys of Visited are the pairs of sprites that have already collided.
run_rounds(Visited0, World) :-
    world{dirty:Dirty} :< World,
    detect_collisions(Dirty, World, Visited0, Visited, Collisions, Firings),
    (   Collisions == []
    ->  true
    ;   set_fields(world{dirty:[]}, World),
        keysort(Firings, Sorted),
        fire_rules(Sorted, World),
        block_unhandled(Collisions, World),
        run_rounds(Visited, World)
    ).

detect_collisions([], _, Visited, Visited, [], []).
detect_collisions([A|Dirty], World, Visited0, Visited, Collisions0, Firings0) :-
    sprite{x:X, y:Y} :< A,
    world{level:Level, collision_budget:Budget} :< World,
    covered_cells(X, Y, Level, [Cell]),
    (   Budget > 0
    ->  register_sprite(Cell, A, World, Others, _)
    ;   Others = []
    ),
    detect_pairs(Others, A, World, Visited0, Visited1, Collisions0, Collisions, Firings0, Firings),
    detect_collisions(Dirty, World, Visited1, Visited, Collisions, Firings).

%   Applied in collision(A, B, Applied) is bound once one of its rules has applied.
detect_pairs([], _, _, Visited, Visited, Collisions, Collisions, Firings, Firings).
detect_pairs([B|Others], A, World, Visited0, Visited, Collisions0, Collisions, Firings0, Firings) :-
    sprite{id:IdA, x:X, y:Y} :< A,
    (   sprite{id:IdB, kind:KindName, x:X, y:Y, status:alive} :< B,
        IdA \== IdB,
        ( IdA < IdB -> Pair = IdA-IdB ; Pair = IdB-IdA ),
        \+ get_assoc(Pair, Visited0, _),
        consume_collision_budget(1, World)
    ->  log_collision(A, B, World),
        put_assoc(Pair, Visited0, true, Visited1),
        Collisions0 = [collision(A, B, Applied)|Collisions1],
        sprite_kind(A, World, Kind),
        kind{pair_roles:PairRoles} :< Kind,
        (   get_dict(KindName, PairRoles, Roles)
        ->  role_firings(Roles, A, B, Applied, Firings0, Firings1)
        ;   Firings1 = Firings0
        )
    ;   Visited1 = Visited0,
        Collisions1 = Collisions0,
        Firings1 = Firings0
    ),
    detect_pairs(Others, A, World, Visited1, Visited, Collisions1, Collisions, Firings1, Firings).

role_firings([], _, _, _, Firings, Firings).
role_firings([Role|Roles], A, B, Applied, [Firing|Firings0], Firings) :-
    role_firing(Role, A, B, Applied, Firing),
    role_firings(Roles, A, B, Applied, Firings0, Firings).

role_firing(patient(Priority, _, _, Rule), A, B, Applied, Priority-firing(Rule, A, B, Applied)).
role_firing(agent(Priority, _, _, Rule), A, B, Applied, Priority-firing(Rule, B, A, Applied)).

fire_rules([], _).
fire_rules([_-firing(Rule, Patient, Agent, Applied)|Firings], World) :-
    (   apply_rule(Rule, Patient, Agent, World)
    ->  Applied = true
    ;   true
    ),
    fire_rules(Firings, World).

block_unhandled([], _).
block_unhandled([collision(A, B, Applied)|Collisions], World) :-
    (   var(Applied)
    ->  block_movement(A, B, World)
    ;   true
    ),
    block_unhandled(Collisions, World).

%   No movement or class state carries over to the next tick, so every sprite
%   may be deactivated.
finalise_sprites([], _).
finalise_sprites([Sprite|Sprites], Blocked) :-
    sprite{x:X, y:Y, last_x:LastX, last_y:LastY} :< Sprite,
    (   Blocked == true
    ->  set_fields(sprite{x:LastX, y:LastY}, Sprite)
    ;   set_fields(sprite{last_x:X, last_y:Y}, Sprite)
    ),
    set_fields(sprite{active_tick: -1, class_state:none}, Sprite),
    finalise_sprites(Sprites, Blocked).

%!  schedule_rules(+Declared, -Rules) is det.
%
%   The rules of a round are simultaneous. They therefore run in stages:
%   inventories change only after every condition has been read, sprites are
%   created only after all kills, and pushes run after all removals.

schedule_rules(Declared, Rules) :-
    sort_by_key(rule_stage, Declared, Rules).

rule_stage(Rule, Stage-Effect-Pairs) :-
    rule{effect:Effect, params:Params} :< Rule,
    (   nth1(Stage, [collectResource, transformTo, bounceForward], Effect)
    ->  true
    ;   Stage = 0
    ),
    dict_pairs(Params, _, Pairs).
