:- module(empa, [run_tick/2, schedule_rules/2]).
:- use_module(library(aggregate)).
:- use_module(records).
:- use_module(collisions).
:- use_module(effects).
:- use_module(spatial_grid).
:- use_module(sprites).
:- use_module(updates).

/** <module> A tick in EMPA's dialect

Kinds are updated in order of declaration, the avatar last. Then all the rules
run, sorted by effect, in passes that repeat until no new pair collides.
*/

%!  run_tick(+Action, +World) is det.

run_tick(Action, World) :-
    update_sprites(Action, World),
    detect_all_collisions(World, Collisions),
    run_passes(Collisions, 0, resolved{}, [], World).

%   Detected holds the collisions found in this tick, except those of pairs that
%   were resolved in Previous passes. A logical time is a rule's priority plus
%   the StartTime of its pass. History records when sprites were created, and
%   when cached member lists were invalidated.
run_passes([], _, _, _, _).
run_passes([Collision|Collisions], StartTime, Previous0, History0, World) :-
    sort([Collision|Collisions], Agenda),
    run_pass(Agenda, StartTime, Previous0, World, acc(Agenda, [], History0),
             acc(Detected0, Resolved, History)),
    (   Resolved \== [],
        sort(Resolved, Pairs),
        dict_pairs(Latest, resolved, Pairs),
        put_dict(Latest, Previous0, Previous),
        exclude_resolved(Detected0, Previous, Detected),
        length(Detected, Count),
        consume_collision_budget(Count, World)
    ->  world{rules:Rules} :< World,
        rules{schedule:Schedule} :< Rules,
        length(Schedule, Length),
        NextStartTime is StartTime+Length,
        run_passes(Detected, NextStartTime, Previous, History, World)
    ;   true
    ).

exclude_resolved([], _, []).
exclude_resolved([Collision|Collisions], Previous, Unresolved) :-
    Collision = collision(_, _, IdA, _, IdB, _, _, _),
    pair_key(IdA, IdB, Key),
    (   get_dict(Key, Previous, _)
    ->  Unresolved = Rest
    ;   Unresolved = [Collision|Rest]
    ),
    exclude_resolved(Collisions, Previous, Rest).

run_pass([], _, _, _, Acc, Acc).
run_pass([Current|Agenda0], StartTime, Previous, World, acc(Detected0, Resolved0, History0), Acc) :-
    pop_patient([Current|Agenda0], World, Rule, A, Agents, Agenda1),
    rule{priority:Priority} :< Rule,
    Time is StartTime+Priority,
    resolve_collisions(Agents, A, Rule, Time, World, Resolved0, Resolved, History0, History),
    (   world{dirty:[]} :< World
    ->  Detected = Detected0,
        Agenda = Agenda1
    ;   detect_new_collisions(World, Collisions),
        exclude_resolved(Collisions, Previous, Unresolved),
        append(Unresolved, Detected0, Detected),
        merge_pending(Unresolved, Current, Agenda1, Agenda)
    ),
    run_pass(Agenda, StartTime, Previous, World, acc(Detected, Resolved, History), Acc).

%   A killed sprite still collides, as patient and as agent. A removed one does not.
resolve_collisions([], _, _, _, _, Resolved, Resolved, History, History).
resolve_collisions([B|Agents], A, Rule, Time, World, Resolved0, Resolved, History0, History) :-
    rule{patient:Patient, agent:Agent} :< Rule,
    (   is_cached_member(A, Patient, Time, History0, World),
        ( B == edge -> true ; is_cached_member(B, Agent, Time, History0, World) )
    ->  (   sprite{id:IdB} :< B
        ->  sprite{id:IdA} :< A,
            pair_key(IdA, IdB, Key),
            Resolved1 = [Key-true|Resolved0]
        ;   Resolved1 = Resolved0
        ),
        fire_rule(Rule, A, B, Time, World, History0, History1)
    ;   Resolved1 = Resolved0,
        History1 = History0
    ),
    resolve_collisions(Agents, A, Rule, Time, World, Resolved1, Resolved, History1, History).

fire_rule(Rule, A, B, Time, World, History0, History) :-
    rule{effect:Effect} :< Rule,
    world{next_id:Id} :< World,
    apply_scoring(Rule, A, B, World),
    (   ( Effect == bounceForward ; Effect == turnAround )
    ->  sprite{kind:Kind} :< A,
        record_event(invalidated(Kind, Time), invalidated(Kind, Time), History0, History)
    ;   world{next_id:Id} :< World
    ->  History = History0
    ;   record_event(created(Id, Time), created(_, Time), History0, History)
    ).

%   Add Event unless History0 has a match for Pattern. So created(Id, Time)
%   covers the ids from Id up to that of the next such event.
record_event(Event, Pattern, History0, History) :-
    (   memberchk(Pattern, History0)
    ->  History = History0
    ;   History = [Event|History0]
    ).

%   Sprite is in EMPA's cached member list for KindName. That list is built when
%   a rule first refers to KindName, and again after a push or a turnAround has
%   invalidated it.
is_cached_member(Sprite, KindName, Time, History, World) :-
    sprite{id:Id, status:Status} :< Sprite,
    Status \== removed,
    (   History \== [],
        member(created(FirstId, CreationTime), History),
        FirstId =< Id
    ->  world{rules:Rules} :< World,
        rules{schedule:Schedule, members:Members} :< Rules,
        get_dict(KindName, Members, Kinds),
        (   member(invalidated(Kind, InvalidationTime), History),
            InvalidationTime < Time,
            memberchk(Kind, Kinds)
        ->  true
        ;   InvalidationTime = 0
        ),
        next_reference_time(KindName, InvalidationTime, Schedule, CacheTime),
        CacheTime > CreationTime
    ;   true
    ).

next_reference_time(KindName, After, Schedule, Time) :-
    length(Schedule, Length),
    aggregate_all(min(After + 1 + (Priority-After-1) mod Length),
                  ( member(Rule, Schedule),
                    rule{priority:Priority, patient:Patient, agent:Agent} :< Rule,
                    memberchk(KindName, [Patient, Agent])
                  ),
                  Time).

%!  schedule_rules(+Declared, -Rules) is det.
%
%   Rules are sorted by effect group, and keep their order within a group.

schedule_rules(Declared, Rules) :-
    sort_by_key(effect_group, Declared, Rules).

effect_group(Rule, Group) :-
    rule{effect:Effect, params:Params} :< Rule,
    (   Effect == nothing
    ->  Group = 1
    ;   memberchk(Effect, [changeScore, changeResource])
    ->  ( Params.get(value, 0) > 0 -> Group = 2 ; Group = 3 )
    ;   memberchk(Effect, [killSprite, killIfHasMore, killIfHasLess, killIfOtherHasMore,
                           collectResource])
    ->  Group = 4
    ;   memberchk(Effect, [bounceForward, stepBack])
    ->  Group = 5
    ;   Group = 6
    ).
