:- module(active_set,
          [ update_active_set/4,   % +World, -Active, -Counts, -Edits
            rebuild_active_set/1   % +World
          ]).
:- use_module(records).
:- use_module(classes).
:- use_module(spatial_grid).
:- use_module(sprites).
:- use_module(timers).

/** <module> The active set: the sprites that a tick must visit

A sprite is active if it is the controlled avatar, needs updates, is out of
bounds, was changed in the last tick, or is in an overlap that has a rule. For
an overlap, one active sprite of the two is enough. Skipping the inactive
sprites does not change the result of a tick.
*/

%   Sprites are all the active sprites, in update order.
:- inline(ordered_active_sprites/2).
ordered_active_sprites(World, Sprites) :-
    (   world{activated:[], active:Sprites} :< World
    ->  true
    ;   active_sprites(World, Unsorted),
        sort_by_update_order(Unsorted, World, Sprites)
    ).

%!  update_active_set(+World, -Active, -Counts, -Edits) is det.
%
%   End a tick: drop the dead sprites, and deactivate those that need not stay active.

update_active_set(World, Active, Counts, Edits) :-
    world{counts:Counts0, killed_kinds:KilledKinds, overlay_edits:Edits0} :< World,
    ordered_active_sprites(World, Sprites),
    partition_sprites(Sprites, World, Active, Edits0, Edits),
    decrement_counts(KilledKinds, Counts0, Counts).

:- inline(must_stay_active/2).
must_stay_active(Sprite, World) :-
    sprite{id:Id, kind:KindName, active_tick:ActiveTick} :< Sprite,
    world{avatar_id:AvatarId, tick:Tick, kinds:Kinds, level:Level} :< World,
    (   Id == AvatarId -> true
    ;   ActiveTick == Tick -> true
    ;   get_dict(KindName, Kinds, Kind),
        needs_update(Sprite, Kind) -> true
    ;   is_out_of_bounds(Sprite, Level)
    ).

partition_sprites([], _, [], Edits, Edits).
partition_sprites([Sprite|Sprites], World, Active0, Edits0, Edits) :-
    sprite{status:Status} :< Sprite,
    (   Status \== alive,
        Status \== dead_avatar
    ->  Active0 = Active,
        Edits1 = Edits0
    ;   must_stay_active(Sprite, World)
    ->  Active0 = [Sprite|Active],
        Edits1 = Edits0
    ;   set_fields(sprite{active_tick:inactive}, Sprite),
        Active0 = Active,
        Edits1 = [insert(Sprite)|Edits0]
    ),
    partition_sprites(Sprites, World, Active, Edits1, Edits).

decrement_counts([], Counts, Counts).
decrement_counts([KindName|KindNames], Counts0, Counts) :-
    get_dict(KindName, Counts0, Count0),
    Count is Count0-1,
    put_dict(KindName, Counts0, Count, Counts1),
    decrement_counts(KindNames, Counts1, Counts).

%!  rebuild_active_set(+World) is det.
%
%   The active set depends on the rules. When the rules of a state change,
%   activate the sprites that need updates and those whose overlap has a rule.
%   In the paper's dialect only the avatar is ever activated.

rebuild_active_set(World) :-
    world{dialect:Dialect, counts:Counts, active:Active0} :< World,
    (   Dialect == paper,
        Active0 \== []
    ->  true
    ;   dict_pairs(Counts, _, KindCounts),
        maplist(activate_kind(World), KindCounts),
        (   Dialect == paper
        ->  true
        ;   activate_overlaps(World),
            start_rule_timers(World)
        ),
        active_sprites(World, Unsorted),
        sort_by_update_order(Unsorted, World, Active),
        set_fields(world{active:Active, activated:[]}, World)
    ).

activate_kind(World, KindName-Count) :-
    world{kinds:Kinds} :< World,
    (   Count =:= 0
    ->  true
    ;   \+ get_dict(KindName, Kinds, _)
    ->  existence_error(kind, KindName)
    ;   get_dict(KindName, Kinds, Kind),
        is_dynamic_kind(Kind)
    ->  kind_sprites(KindName, World, Sprites),
        maplist(activate_in_world(World), Sprites)
    ;   true
    ).

is_dynamic_kind(Kind) :-
    kind{behaviour:avatar(_)} :< Kind.
is_dynamic_kind(Kind) :-
    new_sprite(Kind, 0, 0, 0, 0, Prototype),
    needs_update(Prototype, Kind).

activate_overlaps(World) :-
    world{level:Level, overlay:Overlay, kinds:Kinds} :< World,
    level{initial_overlaps:InitialOverlaps} :< Level,
    findall(Cell,
            (   member((Lower-Upper)-Cells, InitialOverlaps),
                has_pair_rule(Lower, Upper, Kinds),
                member(Cell, Cells)
            ;   get_dict(Cell, Overlay, [_,_|_])
            ),
            Candidates),
    sort(Candidates, Distinct),
    maplist(activate_cell(World), Distinct).

activate_cell(World, Cell) :-
    world{level:Level, overlay:Overlay} :< World,
    cell_inactive_sprites(Cell, Level, Overlay, Sprites),
    activate_colliding(Sprites, World).

activate_colliding([], _).
activate_colliding([A|Sprites], World) :-
    world{kinds:Kinds} :< World,
    sprite{kind:KindNameA} :< A,
    (   member(B, Sprites),
        sprite{kind:KindNameB} :< B,
        has_pair_rule(KindNameA, KindNameB, Kinds)
    ->  activate_in_world(World, A)
    ;   true
    ),
    activate_colliding(Sprites, World).

has_pair_rule(KindNameA, KindNameB, Kinds) :-
    get_dict(KindNameA, Kinds, Kind),
    kind{pair_roles:PairRoles} :< Kind,
    get_dict(KindNameB, PairRoles, _).

activate_in_world(World, Sprite) :-
    activate_sprite(Sprite, World).
