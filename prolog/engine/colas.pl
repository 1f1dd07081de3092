:- module(colas, [run_tick/2, schedule_rules/2]).
:- use_module(records).
:- use_module(collisions).
:- use_module(effects).
:- use_module(inventory).
:- use_module(spawning).
:- use_module(sprites).
:- use_module(updates).

/** <module> A tick in the dialect of Colas et al. (2025) and of Reason to Play

Kinds are updated in order of declaration. The rules then run once, in four
phases. Creations and resource changes are queued until the end of the tick, so
the members of each kind are fixed while the rules run.
*/

%!  run_tick(+Action, +World) is det.

run_tick(Action, World) :-
    update_sprites(Action, World),
    detect_all_collisions(World, Collisions),
    (   Collisions == []
    ->  true
    ;   maplist(key_by_loop_order(World), Collisions, Keyed),
        sort(Keyed, Agenda),
        run_agenda(Agenda, World)
    ),
    create_queued(World),
    apply_queued_changes(World).

%   A pair rule's outer loop is over the agents if there are more patients than
%   agents. An edge rule visits the newest sprite first.
key_by_loop_order(World, Collision, Keyed) :-
    Collision = collision(Priority, RankA, IdA, RankB, IdB, Rule, A, B),
    (   B == edge
    ->  Key is -IdA,
        Keyed = collision(Priority, 0, Key, 0, 0, Rule, A, edge)
    ;   rule{patient:Patient, agent:Agent} :< Rule,
        count_members(Patient, World, PatientCount),
        count_members(Agent, World, AgentCount),
        PatientCount > AgentCount
    ->  Keyed = collision(Priority, RankB, IdB, RankA, IdA, swapped(Rule), B, A)
    ;   Keyed = Collision
    ).

count_members(KindName, World, Count) :-
    world{rules:Rules, counts:Counts} :< World,
    rules{members:Members} :< Rules,
    get_dict(KindName, Members, KindNames),
    total_count(KindNames, Counts, Count).

run_agenda([], _).
run_agenda([Current|Agenda0], World) :-
    pop_patient([Current|Agenda0], World, Rule, Outer, Inners, Agenda1),
    maplist(resolve_collision(Rule, World, Outer), Inners),
    (   world{dirty:[]} :< World
    ->  Agenda = Agenda1
    ;   detect_new_collisions(World, Collisions),
        maplist(key_by_loop_order(World), Collisions, Keyed),
        merge_pending(Keyed, Current, Agenda1, Agenda)
    ),
    run_agenda(Agenda, World).

%   A killed sprite can still be the agent B, and the patient of an edge rule.
%   An edge rule kills a sprite that it leaves outside the level.
resolve_collision(swapped(Rule), World, B, A) =>
    resolve_collision(Rule, World, A, B).
resolve_collision(Rule, World, A, edge) =>
    apply_scoring(Rule, A, edge, World),
    (   is_colliding(A, edge, World)
    ->  kill_sprite(A, World)
    ;   true
    ).
resolve_collision(Rule, World, A, B) =>
    (   is_alive(A)
    ->  apply_scoring(Rule, A, B, World)
    ;   true
    ).

%!  schedule_rules(+Declared, -Rules) is det.
%
%   The blocking rules run before and after the moving ones, and all others last.

schedule_rules(Declared, Rules) :-
    partition(has_effect([stepBack, stepBackIfHasLess]), Declared, Blocking, NonBlocking),
    partition(has_effect([bounceForward, reverseDirection, turnAround]), NonBlocking, Moving, Others),
    append([Blocking, Moving, Blocking, Others], Rules).

has_effect(Effects, Rule) :-
    rule{effect:Effect} :< Rule,
    memberchk(Effect, Effects).
