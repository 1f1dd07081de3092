:- module(collisions,
          [ detect_all_collisions/2,  % +World, -Collisions
            detect_new_collisions/2,  % +World, -Collisions
            pop_patient/6,            % +Agenda0, +World, -Rule, -A, -Agents, -Agenda
            merge_pending/4,          % +Collisions, +Current, +Agenda0, -Agenda
            is_colliding/3            % +A, +B, +World
          ]).
:- use_module(records).
:- use_module(overlap_log).
:- use_module(spatial_grid).
:- use_module(sprites).

/** <module> Collision detection, for the second phase of a tick outside the paper's dialect

The reference engines loop over every rule, every patient A and every agent B.
Here only active sprites are tested, and each overlap that has a rule becomes

    collision(Priority, RankA, IdA, RankB, IdB, Rule, A, B)

Sorted in standard order, these terms form an agenda in the order of those
loops. B is `edge` for an edge rule.
*/

%!  is_colliding(+A, +B, +World) is semidet.

:- inline(is_colliding/3).
is_colliding(A, B, World) :-
    world{level:Level} :< World,
    (   B == edge
    ->  is_out_of_bounds(A, Level)
    ;   level{cell_size:CellSize} :< Level,
        sprites_overlap(A, B, CellSize)
    ).

%!  detect_all_collisions(+World, -Collisions) is det.
%
%   Collisions are those at the sprites' positions after the update phase.

detect_all_collisions(World, Collisions) :-
    world{active:Active, activated:Activated, log_scope:LogScope} :< World,
    (   LogScope == all
    ->  log_initial_overlaps(World)
    ;   true
    ),
    detect_for_sprites(Active, World, [], Collisions0),
    (   Activated == []
    ->  Collisions = Collisions0
    ;   set_fields(world{dirty:[]}, World),
        detect_for_sprites(Activated, World, Collisions0, Collisions)
    ),
    (   LogScope = kinds(KindNames)
    ->  log_kind_overlaps(Active, KindNames, World),
        log_kind_overlaps(Activated, KindNames, World)
    ;   true
    ).

%!  detect_new_collisions(+World, -Collisions) is det.
%
%   Collisions are those of the dirty sprites, which effects have just moved or created.

detect_new_collisions(World, Collisions) :-
    world{dirty:Dirty, log_scope:LogScope} :< World,
    set_fields(world{dirty:[]}, World),
    detect_for_sprites(Dirty, World, [], Collisions),
    (   LogScope = kinds(KindNames)
    ->  log_kind_overlaps(Dirty, KindNames, World)
    ;   true
    ).

detect_for_sprites([], _, Collisions, Collisions).
detect_for_sprites([A|Sprites], World, Collisions0, Collisions) :-
    sprite{kind:KindName, x:X, y:Y} :< A,
    world{kinds:Kinds, level:Level, tick:Tick, collision_budget:Budget} :< World,
    get_dict(KindName, Kinds, Kind),
    kind{pair_roles:PairRoles, edge_rules:EdgeRules} :< Kind,
    covered_cells(X, Y, Level, Cells),
    (   Budget > 0
    ->  detect_in_cells(Cells, A, PairRoles, World, Collisions0, Collisions1)
    ;   Collisions1 = Collisions0
    ),
    (   ( Collisions1 == [] ; same_term(Collisions1, Collisions0) )
    ->  true
    ;   set_fields(sprite{active_tick:Tick}, A)  % the overlap may persist, so keep A active
    ),
    (   EdgeRules \== [],
        is_out_of_bounds(A, Level)
    ->  kind{rank:Rank} :< Kind,
        add_edge_collisions(EdgeRules, Rank, A, Collisions1, Collisions2)
    ;   Collisions2 = Collisions1
    ),
    detect_for_sprites(Sprites, World, Collisions2, Collisions).

%   A crowd of one kind costs linear time, unless the kind has a rule with itself.
detect_in_cells([], _, _, _, Collisions, Collisions).
detect_in_cells([Cell|Cells], A, PairRoles, World, Collisions0, Collisions) :-
    register_sprite(Cell, A, World, Others, Earlier),
    (   world{log_scope:all} :< World
    ->  log_overlaps(A, Others, World)
    ;   true
    ),
    (   Earlier \== Others,
        sprite{kind:KindName} :< A,
        get_dict(KindName, PairRoles, _)
    ->  detect_pairs(Others, A, PairRoles, World, Collisions0, Collisions1)
    ;   Earlier == []
    ->  Collisions1 = Collisions0
    ;   detect_pairs(Earlier, A, PairRoles, World, Collisions0, Collisions1)
    ),
    detect_in_cells(Cells, A, PairRoles, World, Collisions1, Collisions).

detect_pairs([], _, _, _, Collisions, Collisions).
detect_pairs([B|Others], A, PairRoles, World, Collisions0, Collisions) :-
    sprite{id:IdB, kind:KindName} :< B,
    (   get_dict(KindName, PairRoles, Roles),
        sprite{id:IdA} :< A,
        IdA \== IdB,
        is_colliding(A, B, World),
        consume_collision_budget(1, World)
    ->  add_role_collisions(Roles, A, IdA, B, IdB, Collisions0, Collisions1)
    ;   Collisions1 = Collisions0
    ),
    detect_pairs(Others, A, PairRoles, World, Collisions1, Collisions).

add_role_collisions([], _, _, _, _, Collisions, Collisions).
add_role_collisions([Role|Roles], A, IdA, B, IdB, Collisions0, Collisions) :-
    (   Role = patient(Priority, PatientRank, AgentRank, Rule)
    ->  Collision = collision(Priority, PatientRank, IdA, AgentRank, IdB, Rule, A, B)
    ;   Role = agent(Priority, PatientRank, AgentRank, Rule),
        Collision = collision(Priority, PatientRank, IdB, AgentRank, IdA, Rule, B, A)
    ),
    add_role_collisions(Roles, A, IdA, B, IdB, [Collision|Collisions0], Collisions).

add_edge_collisions([], _, _, Collisions, Collisions).
add_edge_collisions([Rule|Rules], Rank, A, Collisions0, Collisions) :-
    rule{priority:Priority} :< Rule,
    sprite{id:Id} :< A,
    add_edge_collisions(Rules, Rank, A,
                        [collision(Priority, Rank, Id, 0, 0, Rule, A, edge)|Collisions0],
                        Collisions).

%!  pop_patient(+Agenda0, +World, -Rule, -A, -Agents, -Agenda) is semidet.
%
%   Remove from Agenda0 the collisions of the next patient A under one Rule.
%   Agents are those that A still overlaps.

pop_patient(Agenda0, World, Rule, A, Agents, Agenda) :-
    Agenda0 = [collision(Priority, _, Id, _, _, Rule, A, _)|_],
    pop_agents(Agenda0, Priority, Id, World, Agents, Agenda).

pop_agents(Agenda0, Priority, Id, World, Agents, Agenda) :-
    (   Agenda0 = [collision(Priority, _, Id, _, _, _, A, B)|Agenda1]
    ->  (   is_colliding(A, B, World)
        ->  Agents = [B|Rest]
        ;   Agents = Rest
        ),
        pop_agents(Agenda1, Priority, Id, World, Rest, Agenda)
    ;   Agents = [],
        Agenda = Agenda0
    ).

%!  merge_pending(+Collisions, +Current, +Agenda0, -Agenda) is det.
%
%   Add to Agenda0 those Collisions that sort after every collision with the
%   rule and patient of Current, which the loops have finished.

merge_pending(Collisions, collision(Priority, Rank, Id, _, _, _, _, _), Agenda0, Agenda) :-
    collisions_after(Collisions, collision(Priority, Rank, Id, last, 0, 0, 0, 0), Pending),
    (   Pending == []
    ->  Agenda = Agenda0
    ;   sort(Pending, Sorted),
        ord_union(Sorted, Agenda0, Agenda)
    ).

collisions_after([], _, []).
collisions_after([Collision|Collisions], Cursor, Pending) :-
    (   Collision @> Cursor
    ->  Pending = [Collision|Rest]
    ;   Pending = Rest
    ),
    collisions_after(Collisions, Cursor, Rest).
