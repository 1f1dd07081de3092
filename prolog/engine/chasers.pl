:- module(chasers,
          [ step_randomly/3,  % +Sprite, +Kind, +World
            restore_random_walk/5,  % +Sprite, +Kind, +Direction, +MoveTick, +World
            chase_targets/4,  % +Scope, +Sprite, +Kind, +World
            follow_path/4     % +Targeting, +Sprite, +Kind, +World
          ]).
:- use_module(records).
:- use_module(motion).
:- use_module(pathfinding).
:- use_module(rng).
:- use_module(sprites).

/** <module> Random walkers, chasers and fleeing sprites

Their class state is chaser_state(Direction, Ticks, TargetId): the last random
direction, the number of ticks for which it has been repeated, and the target
that a PathAltChaser is locked on.
*/

:- inline(chaser_state/4).
chaser_state(Sprite, Direction, Ticks, TargetId) :-
    (   sprite{class_state:chaser_state(Direction, Ticks, TargetId)} :< Sprite
    ->  true
    ;   Direction = 0/0, Ticks = 0, TargetId = none
    ).

%!  step_randomly(+Sprite, +Kind, +World) is det.
%
%   Repeat a random direction for `cons` more ticks, then sample another.

step_randomly(Sprite, Kind, World) :-
    chaser_state(Sprite, Direction0, Ticks0, TargetId),
    kind{params:Params} :< Kind,
    (   get_dict(cons, Params, MaxTicks),
        Ticks0 < MaxTicks
    ->  Direction = Direction0,
        Ticks is Ticks0+1
    ;   sample_direction(World, Direction),
        Ticks = 0
    ),
    set_fields(sprite{class_state:chaser_state(Direction, Ticks, TargetId)}, Sprite),
    move_actively(Sprite, Kind, Direction, 0, World).

%!  restore_random_walk(+Sprite, +Kind, +Direction, +MoveTick, +World) is det.
%
%   Set the state of a walker that last moved in MoveTick, in Direction. Its age
%   gives the phase of its turns. If it has not moved since it could last turn,
%   it is blocked until its next turn or, if its cooldown has prevented a move,
%   its direction is unknown, and is sampled again.

restore_random_walk(Sprite, Kind, Direction, MoveTick, World) :-
    kind{params:Params, cooldown:Cooldown} :< Kind,
    sprite{first_tick:FirstTick} :< Sprite,
    world{tick:Tick} :< World,
    MaxTicks = Params.get(cons, 0),
    Ticks is (Tick-FirstTick) mod (MaxTicks+1),
    (   Tick-FirstTick =< MaxTicks
    ->  State = chaser_state(0/0, Ticks, none)
    ;   MoveTick \== none,
        MoveTick >= Tick-Ticks-1
    ->  State = chaser_state(Direction, Ticks, none)
    ;   Ticks+1 >= Cooldown
    ->  State = chaser_state(0/0, Ticks, none)
    ;   State = chaser_state(Direction, MaxTicks, none)
    ),
    set_fields(sprite{class_state:State}, Sprite).

%!  chase_targets(+Scope, +Sprite, +Kind, +World) is det.
%
%   Step towards the nearest targets, or away from them if `fleeing`, ignoring
%   walls. Scope is `all_targets`, or `in_sight` for those straight ahead.

chase_targets(Scope, Sprite, Kind, World) :-
    kind{params:Params} :< Kind,
    world{dialect:Dialect} :< World,
    (   \+ can_move(Sprite, Kind, World),
        Params.get(cons, 0) =:= 0
    ->  true                            % every direction has the same result
    ;   target_sprites(Params.stype, World, Members),
        drop_killed(Members, World, AllTargets),
        (   Scope == in_sight
        ->  include(is_in_sight(Sprite), AllTargets, Candidates)
        ;   Candidates = AllTargets
        ),
        nearest_targets(Candidates, Sprite, Dialect, Distance, Targets),
        \+ ( get_dict(maxDistance, Params, MaxDistance), MaxDistance >= 0, Distance > MaxDistance ),
        foldl(improving_directions(Sprite, Dialect, Params.fleeing, Distance),
              Targets, Directions, []),
        sample_member(Directions, World, Direction)
    ->  move_actively(Sprite, Kind, Direction, 0, World)
    ;   step_randomly(Sprite, Kind, World)
    ).

can_move(Sprite, Kind, World) :-
    (   kind{rotates_in_place:true} :< Kind
    ->  true
    ;   is_cooldown_over(Sprite, Kind, World)
    ).

target_sprites([], _, []).
target_sprites([KindName|KindNames], World, Targets) :-
    member_sprites(KindName, World, First),
    append(First, Rest, Targets),
    target_sprites(KindNames, World, Rest).

is_in_sight(Sprite, Target) :-
    chaser_state(Sprite, DX/DY, _, _),
    sprite_offset(Sprite, Target, X, Y),
    DX/DY \== 0/0,
    sign(X) =:= DX,
    sign(Y) =:= DY.

sprite_offset(From, To, X, Y) :-
    sprite{x:X0, y:Y0} :< From,
    sprite{x:X1, y:Y1} :< To,
    X is X1-X0,
    Y is Y1-Y0.

%   The square of the Euclidean distance has the same order, and is exact.
dialect_distance(Dialect, X, Y, Distance) :-
    (   has_setting(Dialect, distance, manhattan)
    ->  Distance is abs(X) + abs(Y)
    ;   Distance is X*X + Y*Y
    ).

%   Nearest are the Targets at the minimum Distance, in order. Fails if Targets is empty.
nearest_targets(Targets, Sprite, Dialect, Distance, Nearest) :-
    key_by_distance(Targets, Sprite, Dialect, Keyed),
    keysort(Keyed, [Distance-First|Sorted]),
    tied_targets(Sorted, Distance, Others),
    Nearest = [First|Others].

key_by_distance([], _, _, []).
key_by_distance([Target|Targets], Sprite, Dialect, [Distance-Target|Keyed]) :-
    sprite_offset(Sprite, Target, X, Y),
    dialect_distance(Dialect, X, Y, Distance),
    key_by_distance(Targets, Sprite, Dialect, Keyed).

tied_targets(Sorted, Distance, Ties) :-
    (   Sorted = [Distance-Target|Rest]
    ->  Ties = [Target|Others],
        tied_targets(Rest, Distance, Others)
    ;   Ties = []
    ).

%   The directions in which a one-pixel step reduces the distance to Target, or
%   increases it if Fleeing is `true`.
improving_directions(Sprite, Dialect, Fleeing, Distance, Target, Directions0, Directions) :-
    sprite_offset(Sprite, Target, X, Y),
    foldl(improving_direction(X, Y, Dialect, Fleeing, Distance), [0/(-1), (-1)/0, 0/1, 1/0],
          Directions0, Directions).

improving_direction(X0, Y0, Dialect, Fleeing, Distance0, DX/DY, Directions0, Directions) :-
    X is X0-DX,
    Y is Y0-DY,
    dialect_distance(Dialect, X, Y, Distance),
    (   ( Fleeing == true -> Distance > Distance0 ; Distance < Distance0 )
    ->  Directions0 = [DX/DY|Directions]
    ;   Directions0 = Directions
    ).

%!  follow_path(+Targeting, +Sprite, +Kind, +World) is det.
%
%   Step along a shortest path to a target. Targeting is `nearest`, or `locked`
%   to keep the same target between ticks.

follow_path(Targeting, Sprite, Kind, World) :-
    kind{params:Params} :< Kind,
    sample_bernoulli(Params.get(epsilon, 0), World, IsRandom),
    (   IsRandom == false,
        select_destination(Targeting, Sprite, Params, World, X, Y)
    ->  (   can_move(Sprite, Kind, World),
            first_path_direction(Sprite, X, Y, World, Direction)
        ->  move_actively(Sprite, Kind, Direction, 0, World)
        ;   true
        )
    ;   step_randomly(Sprite, Kind, World)
    ).

select_destination(nearest, Sprite, Params, World, X, Y) :-
    target_sprites(Params.stype, World, Targets),
    nearest_targets(Targets, Sprite, gvgai, _, [Target|_]),
    sprite{x:X, y:Y} :< Target.
select_destination(locked, Sprite, Params, World, X, Y) :-
    target_sprites(Params.stype1, World, Targets),
    chaser_state(Sprite, Direction, Ticks, TargetId),
    sprite{id:Id, x:X, y:Y} :< Target,
    (   TargetId = Id,
        memberchk(Target, Targets),
        \+ sprite{x:X, y:Y} :< Sprite
    ->  true
    ;   get_dict(randomTarget, Params, true)
    ->  sample_member(Targets, World, Target)
    ;   nearest_targets(Targets, Sprite, gvgai, _, [Target|_])
    ),
    set_fields(sprite{class_state:chaser_state(Direction, Ticks, Id)}, Sprite).
