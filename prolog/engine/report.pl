:- module(report,
          [ log_firing/4,     % +Rule, +Patient, +Agent, +World
            log_collision/3,  % +A, +B, +World
            log_block/3,      % +A, +B, +World
            build_report/3    % +Log, +Terminations, -Report
          ]).
:- use_module(records).
:- use_module(sprites).

/** <module> The event log and report of a tick

A traced tick logs its events. The world's `log_scope` says which.
*/

%!  log_firing(+Rule, +Patient, +Agent, +World) is det.
%
%   Agent is `edge` for an edge rule and `time` for a timed rule.

:- inline(log_firing/4).
log_firing(Rule, Patient, Agent, World) :-
    (   ( \+ world{log_scope:all} :< World ; Patient == time )
    ->  true
    ;   rule{number:Number, agent:DeclaredAgent} :< Rule,
        sprite{kind:PatientKind} :< Patient,
        (   sprite{kind:AgentKind} :< Agent
        ->  true
        ;   AgentKind = DeclaredAgent
        ),
        push_field(world{log:fired(Number, PatientKind, AgentKind)}, World)
    ).

%!  log_collision(+A, +B, +World) is det.
%
%   Log that the sprite A collided with the sprite B.

:- inline(log_collision/3).
log_collision(A, B, World) :-
    (   world{log_scope:LogScope} :< World,
        LogScope \== off,
        is_in_scope(LogScope, A, B),
        unordered_pair_key(A, B, PairKey)
    ->  sprite{kind:KindA, inventory:InventoryA} :< A,
        sprite{kind:KindB, inventory:InventoryB} :< B,
        push_field(world{log:collided(PairKey, KindA, InventoryA, KindB, InventoryB)}, World)
    ;   true
    ).

%!  log_block(+A, +B, +World) is det.
%
%   Log that the collision of A and B cancelled some movement.

:- inline(log_block/3).
log_block(A, B, World) :-
    (   world{log_scope:all} :< World,
        unordered_pair_key(A, B, PairKey)
    ->  push_field(world{log:blocked(PairKey)}, World)
    ;   true
    ).

is_in_scope(all, _, _).
is_in_scope(kinds(KindNames), A, B) :-
    sprite{kind:KindA} :< A,
    sprite{kind:KindB} :< B,
    ( memberchk(KindA, KindNames) -> true ; memberchk(KindB, KindNames) ).

unordered_pair_key(A, B, PairKey) :-
    sprite{id:IdA} :< A,
    sprite{id:IdB} :< B,
    Older is min(IdA, IdB),
    Newer is max(IdA, IdB),
    pair_key(Older, Newer, PairKey).

%!  build_report(+Log, +Terminations, -Report) is det.
%
%   Report is as for engine:trace/5.

build_report(Log, Terminations, report(Fired, Collisions, Terminations)) :-
    reverse(Log, Events),
    partition_events(Events, 1, Fired, Logged, Blocks),
    sort(2, @<, Logged, Unique),
    sort(1, @<, Unique, Sorted),
    sort(Blocks, Distinct),
    dict_pairs(Blocked, blocked, Distinct),
    maplist(collision_entry(Blocked), Sorted, Collisions).

partition_events([], _, [], [], []).
partition_events([Event|Events], Index, Fired0, Collisions0, Blocks0) :-
    partition_event(Event, Index, Fired0, Fired, Collisions0, Collisions, Blocks0, Blocks),
    Next is Index+1,
    partition_events(Events, Next, Fired, Collisions, Blocks).

partition_event(fired(Number, Patient, Agent), _,
                [fired(Number, Patient, Agent)|Fired], Fired,
                Collisions, Collisions,
                Blocks, Blocks).
partition_event(collided(PairKey, Kind1, Inventory1, Kind2, Inventory2), Index,
                Fired, Fired,
                [collided(Index, PairKey, Kind1, Inventory1, Kind2, Inventory2)|Collisions],
                Collisions,
                Blocks, Blocks).
partition_event(blocked(PairKey), _,
                Fired, Fired,
                Collisions, Collisions,
                [PairKey-true|Blocks], Blocks).

collision_entry(Blocks, collided(_, PairKey, Kind1, Inventory1, Kind2, Inventory2),
                contact(Kind1, Inventory1, Kind2, Inventory2, Blocked)) :-
    (   get_dict(PairKey, Blocks, _)
    ->  Blocked = true
    ;   Blocked = false
    ).
