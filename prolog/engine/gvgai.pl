:- module(gvgai, [run_tick/2, schedule_rules/2]).
:- use_module(records).
:- use_module(collisions).
:- use_module(effects).
:- use_module(report).
:- use_module(spatial_grid).
:- use_module(sprites).
:- use_module(timers).
:- use_module(updates).

/** <module> A tick in GVGAI's dialect

The avatar is updated first, then the other kinds in reverse order of
declaration. The timers, the edge rules and the pair rules follow, in one pass.
*/

%!  run_tick(+Action, +World) is det.

run_tick(Action, World) :-
    update_sprites(Action, World),
    (   world{timers:[]} :< World
    ->  true
    ;   pop_due_events(World, Events),
        maplist(fire_timer(World), Events)
    ),
    detect_all_collisions(World, Collisions),
    (   Collisions == []
    ->  true
    ;   sort(Collisions, Agenda),
        run_agenda(Agenda, none, 0, World)
    ).

fire_timer(World, once(Rule)) =>
    ignore(apply_rule(Rule, time, time, World)).
fire_timer(World, timed(Rule)) =>
    rule{patient:KindName} :< Rule,
    member_sprites(KindName, World, Sprites),
    maplist(fire_timed_rule(Rule, World), Sprites),
    restart_rule_timer(Rule, World).

fire_timed_rule(Rule, World, A) :-
    (   is_alive(A)
    ->  ignore(apply_rule(Rule, A, time, World))
    ;   true
    ).

%   A rule ignores the sprites that it creates: those with an id of IdLimit or more.
run_agenda([], _, _, _).
run_agenda([Current|Agenda0], Priority0, IdLimit0, World) :-
    pop_patient([Current|Agenda0], World, Rule, A, Agents, Agenda1),
    rule{priority:Priority} :< Rule,
    (   Priority == Priority0
    ->  IdLimit = IdLimit0
    ;   world{next_id:IdLimit} :< World
    ),
    resolve_collisions(Agents, A, Rule, IdLimit, World),
    (   world{dirty:[]} :< World
    ->  Agenda = Agenda1
    ;   detect_new_collisions(World, Collisions),
        merge_pending(Collisions, Current, Agenda1, Agenda)
    ),
    run_agenda(Agenda, Priority, IdLimit, World).

%   A killed sprite can still be the agent B. The dead avatar can also be the
%   patient A of a pair rule.
resolve_collisions([], _, _, _, _).
resolve_collisions([B|Agents], A, Rule, IdLimit, World) :-
    sprite{id:IdA, status:Status} :< A,
    (   IdA < IdLimit,
        (   sprite{id:IdB} :< B
        ->  IdB < IdLimit,
            ( Status == alive -> true ; Status == dead_avatar )
        ;   Status == alive
        ),
        is_colliding(A, B, World),
        \+ is_shielded(Rule, World)
    ->  log_collision(A, B, World),
        (   apply_rule(Rule, A, B, World)
        ->  true
        ;   true
        )
    ;   true
    ),
    resolve_collisions(Agents, A, Rule, IdLimit, World).

is_shielded(Rule, World) :-
    world{tick_facts:[Fact|Facts]} :< World,
    rule{patient:Patient, agent:Agent, effect:Effect} :< Rule,
    memberchk(shield(Patient, Agent, Effect), [Fact|Facts]).

%!  schedule_rules(+Declared, -Rules) is det.
%
%   Each edge rule runs all the edge rules with the same patient. The pair rules follow;
%   those with the same patient and agent are grouped at the position of the first.

schedule_rules(Declared, Rules) :-
    foldl(assign_group, Declared, Grouped, none, _),
    partition(is_edge_rule, Grouped, EdgeRules0, PairRules0),
    findall(Rule,
            (member(First, EdgeRules0), member(Rule, EdgeRules0), has_same_kinds(First, Rule)),
            EdgeRules),
    group_by_kinds(PairRules0, PairRules),
    findall(Rule, (member(Rule, PairRules), rule_repetition(Rule)), Repeats),
    append(EdgeRules, Repeats, Rules).

is_edge_rule(Rule) :-
    rule{agent:'EOS'} :< Rule.

has_same_kinds(Rule, OtherRule) :-
    rule_kinds(Rule, KindNames),
    rule_kinds(OtherRule, KindNames).

rule_kinds(Rule, Patient-Agent) :-
    rule{patient:Patient, agent:Agent} :< Rule.

%   A rule's first field is its number, so groups sort by their first rule's number.
group_by_kinds(Rules, Grouped) :-
    map_list_to_pairs(rule_kinds, Rules, Keyed),
    group_pairs(Keyed, KeyedGroups),
    pairs_values(KeyedGroups, Groups),
    msort(Groups, Sorted),
    append(Sorted, Grouped).

rule_repetition(Rule) :-
    rule{params:Params} :< Rule,
    between(1, Params.repeat, _).

%   A statement with several agents expands to consecutive rules that differ only
%   in their agent. Each gets the parameter `group`, the number of the first.
assign_group(Rule0, Rule, Previous, group(Patient, Effect, Params0, Group)) :-
    rule{number:Number, patient:Patient, effect:Effect, params:Params0} :< Rule0,
    (   Previous = group(Patient, Effect, Params0, Group)
    ->  true
    ;   Group = Number
    ),
    put_dict(group, Params0, Group, Params),
    put_fields(rule{params:Params}, Rule0, Rule).
