:- module(py_vgdl, [run_tick/2, schedule_rules/2]).
:- use_module(records).
:- use_module(collisions).
:- use_module(effects).
:- use_module(inventory).
:- use_module(sprites).
:- use_module(updates).

/** <module> A tick in the dialect of py-vgdl 2.0

Kinds are updated in order of declaration. The rules then run once, in file
order, and their kills and creations are immediate. A rule on a leaf kind loops
over the live list of its sprites. A rule on a parent kind loops over a copy,
made when a rule first mentions the parent in the tick.
*/

%!  run_tick(+Action, +World) is det.

run_tick(Action, World) :-
    update_sprites(Action, World),
    detect_all_collisions(World, Collisions),
    (   Collisions == []
    ->  true
    ;   maplist(key_by_level_order(World), Collisions, Keyed),
        sort(Keyed, Agenda),
        run_agenda(Agenda, [], World)
    ).

%   The kinds of a parent are ordered by first appearance in the level, then by declaration.
key_by_level_order(World, collision(Priority, RankA, IdA, RankB, IdB, Rule, A, B),
                   collision(Priority, KeyA, IdA, KeyB, IdB, Rule, A, B)) :-
    level_order_key(A, RankA, World, KeyA),
    level_order_key(B, RankB, World, KeyB).

level_order_key(Sprite, Rank, World, Key) :-
    world{level:Level} :< World,
    level{initial_sprites:InitialSprites} :< Level,
    (   sprite{kind:KindName} :< Sprite,
        get_dict(KindName, InitialSprites, [First|_])
    ->  sprite{id:Key} :< First
    ;   Key is (1 << 40) + Rank
    ).

%   History has created(Id, Priority) and killed(Id, KindName, Priority) for each sprite
%   that the rule with that priority has created or killed in this tick.
run_agenda([], _, _).
run_agenda([Current|Agenda0], History0, World) :-
    pop_patient([Current|Agenda0], World, Rule, A, Overlapping, Agenda1),
    rule{patient:Patient, agent:Agent} :< Rule,
    (   is_listed(Patient, History0, World, A)
    ->  include(is_listed(Agent, History0, World), Overlapping, Agents),
        foldl(resolve_collision(Rule, A, World), Agents, History0, History)
    ;   History = History0
    ),
    (   world{dirty:[]} :< World
    ->  Agenda2 = Agenda1
    ;   detect_new_collisions(World, Collisions),
        maplist(key_by_level_order(World), Collisions, Keyed),
        merge_pending(Keyed, Current, Agenda1, Agenda2)
    ),
    skip_shifted_members(Rule, A, History0, History, World, Agenda2, Agenda),
    run_agenda(Agenda, History, World).

%   A killed patient scores, with no effect.
resolve_collision(Rule, A, World, B, History0, History) :-
    rule{priority:Priority, score:Points} :< Rule,
    (   is_alive(A)
    ->  include(is_alive, [A, B], Living),
        world{next_id:Id} :< World,
        apply_scoring(Rule, A, B, World),
        (   world{next_id:Id} :< World
        ->  History1 = History0
        ;   History1 = [created(Id, Priority)|History0]
        ),
        foldl(record_kill(Priority), Living, History1, History)
    ;   add_score(Points, World),
        History = History0
    ).

record_kill(Priority, Sprite, History0, History) :-
    (   sprite{status:killed} :< Sprite
    ->  sprite{id:Id, kind:KindName} :< Sprite,
        History = [killed(Id, KindName, Priority)|History0]
    ;   History = History0
    ).

%   Sprite is in the member list of KindName.
is_listed(_, _, _, edge) =>
    true.
is_listed(KindName, History, World, Sprite) =>
    sprite{id:Id, kind:OwnKindName, status:Status} :< Sprite,
    (   ( KindName == OwnKindName ; History == [] )
    ->  Status == alive
    ;   Status \== removed,
        first_mention(KindName, World, CopyPriority),
        \+ ( memberchk(killed(Id, _, Priority), History), Priority < CopyPriority ),
        \+ ( memberchk(created(Id, Priority), History), Priority >= CopyPriority )
    ).

first_mention(KindName, World, Priority) :-
    world{rules:Rules} :< World,
    rules{schedule:Schedule} :< Rules,
    member(Rule, Schedule),
    rule{priority:Priority, patient:Patient, agent:Agent} :< Rule,
    ( Patient == KindName ; Agent == KindName ),
    !.                                  % the schedule is in order of priority

%   The loop over a leaf's live list advances by index. So for each member up to
%   A that was just killed, the rule skips one of the members after A.
skip_shifted_members(Rule, A, History0, History, World, Agenda0, Agenda) :-
    rule{priority:Priority, patient:KindName} :< Rule,
    (   Agenda0 = [collision(Priority, _, _, _, _, _, _, _)|_],
        sprite{id:IdA, kind:KindName} :< A,
        once(append(Latest, History0, History)),
        findall(Id, (member(killed(Id, KindName, _), Latest), Id =< IdA), [First|Rest])
    ->  kind_sprites(KindName, World, Sprites),
        include(is_living_after(IdA), Sprites, Later),
        drop_patients([First|Rest], Later, Priority, Agenda0, Agenda)
    ;   Agenda = Agenda0
    ).

is_living_after(IdA, Sprite) :-
    sprite{id:Id, status:alive} :< Sprite,
    Id > IdA.

drop_patients([_|KilledIds], [Sprite|Later], Priority, Agenda0, Agenda) =>
    sprite{id:Id} :< Sprite,
    exclude(has_patient(Priority, Id), Agenda0, Agenda1),
    drop_patients(KilledIds, Later, Priority, Agenda1, Agenda).
drop_patients(_, _, _, Agenda0, Agenda) =>
    Agenda = Agenda0.

has_patient(Priority, Id, collision(Priority, _, Id, _, _, _, _, _)).

%!  schedule_rules(+Declared, -Rules) is det.

schedule_rules(Declared, Declared).
