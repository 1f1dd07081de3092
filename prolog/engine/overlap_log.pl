:- module(overlap_log,
          [ log_overlaps/3,         % +A, +Others, +World
            log_kind_overlaps/3,    % +Sprites, +KindNames, +World
            log_initial_overlaps/1  % +World
          ]).
:- use_module(records).
:- use_module(motion).
:- use_module(report).
:- use_module(spatial_grid).
:- use_module(sprites).

/** <module> The overlaps that a traced tick reports, whether or not they have a rule

An overlap is logged if either sprite was created or displaced in this tick, and
always in the first tick. A queued sprite counts as created in its first update,
when it starts to collide.
*/

%!  log_overlaps(+A, +Others, +World) is det.
%
%   Only the first 16 of Others are tested.

log_overlaps(A, Others, World) :-
    (   length(Prefix, 16),
        append(Prefix, _, Others)
    ->  maplist(log_overlap(A, World), Prefix)
    ;   maplist(log_overlap(A, World), Others)
    ).

log_overlap(A, World, B) :-
    (   \+ same_term(A, B),
        world_cell_size(World, CellSize),
        sprites_overlap(A, B, CellSize)
    ->  (   is_new_or_moved(A, World)
        ->  log_collision(A, B, World)
        ;   is_new_or_moved(B, World)
        ->  log_collision(B, A, World)
        ;   true
        )
    ;   true
    ).

is_new_or_moved(Sprite, World) :-
    sprite{id:Id, first_tick:FirstTick} :< Sprite,
    world{dialect:Dialect, tick:Tick, first_new_id:FirstNewId} :< World,
    (   has_moved(Sprite) -> true
    ;   Id >= FirstNewId -> true
    ;   has_setting(Dialect, creation, queued), FirstTick =:= Tick -> true
    ;   Tick =:= 0
    ).

%!  log_kind_overlaps(+Sprites, +KindNames, +World) is det.
%
%   Log the overlaps of the Sprites of KindNames, once all of Sprites are registered.

log_kind_overlaps([], _, _).
log_kind_overlaps([A|Sprites], KindNames, World) :-
    sprite{kind:KindName, x:X, y:Y} :< A,
    (   memberchk(KindName, KindNames)
    ->  world{level:Level} :< World,
        covered_cells(X, Y, Level, Cells),
        maplist(log_registered_overlaps(A, World), Cells)
    ;   true
    ),
    log_kind_overlaps(Sprites, KindNames, World).

log_registered_overlaps(A, World, Cell) :-
    registered_sprites(Cell, World, Others),
    maplist(log_overlap(A, World), Others).

%!  log_initial_overlaps(+World) is det.

log_initial_overlaps(World) :-
    world{tick:Tick, level:Level, overlay:Overlay} :< World,
    (   Tick =:= 0
    ->  level{initial_overlaps:InitialOverlaps} :< Level,
        pairs_values(InitialOverlaps, Lists),
        ord_union(Lists, Cells),
        maplist(log_cell_overlaps(Level, Overlay, World), Cells)
    ;   true
    ).

log_cell_overlaps(Level, Overlay, World, Cell) :-
    cell_inactive_sprites(Cell, Level, Overlay, Sprites),
    foldl(log_and_accumulate(World), Sprites, [], _).

log_and_accumulate(World, A, Previous, [A|Previous]) :-
    log_overlaps(A, Previous, World).
