:- module(rules, [compile_rules/3]).    % +Theory, +Id, -Rules
:- use_module(records).
:- use_module(classes).
:- use_module(dialect_settings).
:- use_module(dialects).
:- use_module(motion).
:- use_module(spatial_grid).
:- use_module(terminations).

/** <module> Compilation of a theory

Everything that does not depend on a state is computed once: the kinds that each
name matches, the order of the rules, and for each pair of kinds the rules that
can fire between them. A tick then visits no other rule.
*/

%!  compile_rules(+Theory, +Id, -Rules) is det.
%
%   Theory is as for engine:load_rules/2.

compile_rules(theory(Dialect, Options, KindDecls, RuleDecls, TerminationDecls), Id, Rules) :-
    maplist(kind_members(KindDecls), KindDecls, NameMembers),
    dict_pairs(Members, members, NameMembers),
    maplist(compile_rule, RuleDecls, AllRules),
    partition(is_timed_rule(Dialect), AllRules, TimedRules, UntimedRules),
    schedule_rules(Dialect, UntimedRules, OrderedRules),
    foldl(assign_priority, OrderedRules, Schedule, 1, _),
    findall(KindName-Rank, nth1(Rank, KindDecls, kind(KindName, _, _, _, _, _)), NameRanks),
    dict_pairs(Ranks, ranks, NameRanks),
    foldl(rule_roles(Members, Ranks), Schedule, Roles, []),
    group_into_dict(Roles, RoleTable),
    maplist(compile_kind(Dialect, KindDecls, Ranks, RoleTable), KindDecls, NameKinds),
    dict_pairs(Kinds, kinds, NameKinds),
    order_terminations(Dialect, TerminationDecls, Sorted),
    maplist(compile_termination(Dialect, Members), Sorted, Terminations),
    new_record(rules{id:Id, dialect:Dialect, options:Options, kinds:Kinds, members:Members,
                     schedule:Schedule, timed_rules:TimedRules, terminations:Terminations}, Rules).

%   A name matches its own kind and its descendants. A sprite of a non-leaf
%   kind, which can exist only if that kind has a class, is also a member of
%   each descendant.
kind_members(KindDecls, kind(KindName, _, _, _, OwnDescendants, _), KindName-Kinds) :-
    findall(Kind,
            ( member(kind(Kind, Class, _, _, Descendants, _), KindDecls),
              Class \== none,
              once(( memberchk(Kind, OwnDescendants) ; memberchk(KindName, Descendants) ))
            ),
            Kinds).

compile_rule(rule(Number, Patient, Agent, Effect, Params), Rule) :-
    (   get_dict(scoreChange, Params, Score)
    ->  true
    ;   Score = 0
    ),
    new_record(rule{number:Number, priority:Number, patient:Patient, agent:Agent,
                    effect:Effect, params:Params, score:Score}, Rule).

assign_priority(Rule0, Rule, Priority, NextPriority) :-
    put_fields(rule{priority:Priority}, Rule0, Rule),
    NextPriority is Priority+1.

is_timed_rule(Dialect, Rule) :-
    has_setting(Dialect, timers, true),
    rule{agent:'TIME'} :< Rule.

%   The list has Kind-Role for each role that a sprite of Kind can have in Rule.
rule_roles(Members, Ranks, Rule) -->
    { rule{patient:Patient, agent:Agent} :< Rule,
      lookup_list(Patient, Members, Patients),
      lookup_list(Agent, Members, Agents)
    },
    (   { Agent == 'EOS', Agents == [] }
    ->  foldl(edge_role(Rule), Patients)
    ;   foldl(pair_roles(Rule, Ranks, Agents), Patients)
    ).

lookup_list(Key, Dict, Values) :-
    (   get_dict(Key, Dict, Values)
    ->  true
    ;   Values = []
    ).

edge_role(Rule, Patient) -->
    [Patient-edge(Rule)].

pair_roles(Rule, Ranks, Agents, Patient) -->
    foldl(pair_role(Rule, Ranks, Patient), Agents).

pair_role(Rule, Ranks, Patient, Agent) -->
    { rule{priority:Priority} :< Rule,
      get_dict(Patient, Ranks, PatientRank),
      get_dict(Agent, Ranks, AgentRank)
    },
    [ Patient-(Agent-patient(Priority, PatientRank, AgentRank, Rule)),
      Agent-(Patient-agent(Priority, PatientRank, AgentRank, Rule))
    ].

group_into_dict(Pairs, Dict) :-
    group_pairs(Pairs, Groups),
    dict_pairs(Dict, groups, Groups).

compile_kind(Dialect, KindDecls, Ranks, RoleTable, Declaration, KindName-Kind) :-
    Declaration = kind(KindName, Class, Params, Properties, Family, SingletonNames),
    get_dict(KindName, Ranks, Rank),
    resolve_behaviour(Class, Dialect, Params, Properties, Behaviour),
    class_lifetime(Class, Dialect, Params, Lifetime),
    dialect_setting(Dialect, update_order, Ordering),
    update_order(Ordering, Behaviour, Rank, UpdateOrder),
    param_direction(Params, orientation, Orientation),
    (   ( memberchk(oriented, Properties) ; Orientation \== 0/0 )
    ->  Oriented = true
    ;   Oriented = false
    ),
    _{rotateInPlace:RotatesInPlace, speed:Speed, cooldown:Cooldown, healthPoints:Health} :<
        _{rotateInPlace:false, speed:0, cooldown:1, healthPoints:0}.put(Params),
    convlist(concrete_descendant(KindName, KindDecls), Family, Descendants),
    maplist(kind_family(KindDecls), SingletonNames, Singletons),
    lookup_list(KindName, RoleTable, Roles),
    split_roles(Roles, EdgeRules, KindRoles),
    group_into_dict(KindRoles, PairRoles),
    new_record(kind{name:KindName, params:Params, properties:Properties, descendants:Descendants,
                    rank:Rank, update_order:UpdateOrder, behaviour:Behaviour, lifetime:Lifetime,
                    oriented:Oriented, orientation:Orientation, rotates_in_place:RotatesInPlace,
                    speed:Speed, cooldown:Cooldown, health:Health, singletons:Singletons,
                    pair_roles:PairRoles, edge_rules:EdgeRules}, Kind).

%   UpdateOrder is the sort key for updates of the kind declared at index Rank.
update_order(avatar_first, avatar(_), _, UpdateOrder) => UpdateOrder = 0.
update_order(reversed, avatar(_), _, UpdateOrder)     => UpdateOrder = 0.
update_order(reversed, _, Rank, UpdateOrder)          => UpdateOrder is 100 000 - Rank.
update_order(avatar_last, avatar(_), _, UpdateOrder)  => UpdateOrder = 100 000.
update_order(_, _, Rank, UpdateOrder)                 => UpdateOrder = Rank.

concrete_descendant(Ancestor, KindDecls, KindName, KindName) :-
    KindName \== Ancestor,
    \+ memberchk(kind(KindName, none, _, _, _, _), KindDecls).

kind_family(KindDecls, KindName, Family) :-
    memberchk(kind(KindName, _, _, _, Family, _), KindDecls).

split_roles([], [], []).
split_roles([Role|Roles], EdgeRules, KindRoles) :-
    (   Role = edge(Rule)
    ->  EdgeRules = [Rule|Rest],
        split_roles(Roles, Rest, KindRoles)
    ;   KindRoles = [Role|Rest],
        split_roles(Roles, EdgeRules, Rest)
    ).
