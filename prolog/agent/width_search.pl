:- module(width_search,
          [ start_search/4,    % +RulesHandle, +StateHandle, +Problem, -Handle
            resume_search/2,   % +Handle, -Result
            stop_search/2      % +Handle, -Result
          ]).
:- use_module(library(heaps)).
:- use_module('../engine').
:- use_module('../engine/records').
:- use_module(goal_distance).
:- use_module(settled_routes, [has_left_level/2]).
:- use_module(state_features).

/** <module> Best-first width search over primitive actions (Lipovetzky & Geffner, 2017)

It makes no assumption about effects, so it finds plans that options cannot
express: shots, slides, waits and rides.

A partition is the set of states with the same sprite counts, inventory and
distance from the goal. Within it, a state has novelty 1 if it is the first
with some feature, novelty 2 if it is the first with some feature at its avatar
pose, and otherwise novelty 3. Only duplicates are pruned.

The Nth state of one novelty, in the Mth partition at its distance from the goal,
has the priority

    log2(N*M) + the novelty's penalty + the distance

so each of these queues gets a share of the expansions, and none starves.

Problem is a dict of

  - goal: counts(Ranges), collision(Pairs), win(Ranges) or survive. A range is
    range(Kinds, Minimum, Maximum), and landmarks the search for a win. A pair is
    pair(Kind, Inventory, Kind, Inventory), where an inventory may be `any`
  - actions: the avatar's actions
  - counted_kinds: the kinds whose counts define the partitions
  - untested_pairs: pair(Kind, Kind) in both orders, for collisions to avoid
  - edge_kinds: the kinds that must not leave the level
  - edge_goal_kinds: the kinds whose leaving the level satisfies the goal
  - novelty_penalties: penalties(First, Second, Third)
  - goal_weight, cell_weight, landmarks: see goal_distance.pl
  - transient_kinds, max_waits: after each action, wait up to max_waits ticks
    while there is a sprite of transient_kinds
  - slice_size: the number of nodes after which resume_search/2 returns
*/

%!  start_search(+RulesHandle, +StateHandle, +Problem, -Handle) is det.
%!  stop_search(+Handle, -Result) is det.
%
%   Create and destroy a search, which is suspended in a Prolog engine.
%
%   A temporary thread creates the engine. SWI-Prolog 9.0 gives the creating thread
%   an alternate signal stack that it frees with the engine, so a later signal to
%   that thread, such as Ctrl-C, would overwrite the heap.

:- dynamic search_engine/3.

start_search(RulesHandle, StateHandle, Problem, Handle) :-
    rules_of(RulesHandle, Rules),
    state_of(StateHandle, State),
    trie_new(Seen),
    flag(tbrl_width_search, Handle, Handle+1),
    thread_create(( engine_create(Result, run_search(Rules, State, Problem, Seen, Result), Engine),
                    assertz(search_engine(Handle, Engine, Seen))
                  ),
                  Thread),
    thread_join(Thread).

stop_search(Handle, 0) :-
    retract(search_engine(Handle, Engine, Seen)),
    engine_destroy(Engine),
    trie_destroy(Seen).

%!  resume_search(+Handle, -Result) is det.
%
%   Search for one slice. Result is [running], [found, Actions] or [exhausted],
%   which is also the result of a search that fills its stacks.

resume_search(Handle, Result) :-
    search_engine(Handle, Engine, _),
    catch(engine_next(Engine, Result), error(resource_error(_), _), Result = [exhausted]).

run_search(Rules, State, Problem, Seen, Result) :-
    singleton_heap(Heap, 0, node(State, [])),
    expand_nodes(open(Heap, 0), search(Rules, Problem, Seen, State), Result).

%   The search state is open(Heap, NodeCount), or found(ReversedActions).
expand_nodes(found(ReversedActions), _, [found, Actions]) :-
    reverse(ReversedActions, Actions).
expand_nodes(open(Heap0, NodeCount), Search, Result) :-
    Search = search(_, Problem, _, _),
    _{slice_size:SliceSize, actions:Actions} :< Problem,
    (   NodeCount >= SliceSize
    ->  engine_yield([running]),
        Excess is NodeCount-SliceSize,
        expand_nodes(open(Heap0, Excess), Search, Result)
    ;   get_from_heap(Heap0, _, node(State, Path), Heap)
    ->  summarise_overlay(State, none, Overlay),
        list_features(State, Overlay, _, Hash),
        add_children(Actions, parent(State, Path, Overlay, Hash), Search, open(Heap, NodeCount), Next),
        expand_nodes(Next, Search, Result)
    ;   Result = [exhausted]
    ).

add_children([Action|Actions], Parent, Search, Open, Next), Open = open(_, _) =>
    Parent = parent(State, Path, _, _),
    Search = search(Rules, _, _, _),
    count_idle_ticks(Action, Rules, State, Repeats),
    add_child(Repeats, Action, State, Path, Parent, Search, Open, Next1),
    add_children(Actions, Parent, Search, Next1, Next).
add_children(_, _, _, Last, Next) =>
    Next = Last.

%   An action that changes no feature is repeated, up to Repeats times.
add_child(Repeats, Action, State0, Path0, Parent, Search, open(Heap0, NodeCount0), Next) :-
    Search = search(_, Problem, _, Start),
    Parent = parent(_, _, ParentOverlay, ParentHash),
    get_dict(max_waits, Problem, MaxWaits),
    settle_action(MaxWaits, Action, Search, step(State0, Path0, NodeCount0), Step, Status),
    Step = step(State, Path, NodeCount),
    (   Status == goal
    ->  Next = found(Path)
    ;   Status == open,
        \+ has_growing_crowd(Start, State),
        summarise_overlay(State, ParentOverlay, Overlay),
        \+ has_growing_stack(ParentOverlay, Overlay)
    ->  list_features(State, Overlay, Features, Hash),
        (   Hash =:= ParentHash,
            Repeats > 0
        ->  Remaining is Repeats-1,
            add_child(Remaining, Action, State, Path, Parent, Search, open(Heap0, NodeCount), Next)
        ;   compute_priority(State, Features, Hash, Search, Priority)
        ->  add_to_heap(Heap0, Priority, node(State, Path), Heap),
            Next = open(Heap, NodeCount)
        ;   Next = open(Heap0, NodeCount)
        )
    ;   Next = open(Heap0, NodeCount)
    ).

%   Apply Action, then wait up to MaxWaits ticks while there is a transient sprite.
settle_action(MaxWaits, Action, Search, step(State0, Path0, NodeCount0), Step, Status) :-
    Search = search(Rules, Problem, _, Start),
    apply_action(Rules, Problem, State0, Action, State, Status1),
    count_step_nodes(State, StepNodes),
    NodeCount is NodeCount0+StepNodes,
    Step1 = step(State, [Action|Path0], NodeCount),
    (   MaxWaits > 0,
        Status1 == open,
        get_dict(transient_kinds, Problem, Kinds),
        \+ count_sprites(State, Kinds, 0),
        \+ has_growing_crowd(Start, State)
    ->  Remaining is MaxWaits-1,
        settle_action(Remaining, wait, Search, Step1, Step, Status)
    ;   Step-Status = Step1-Status1
    ).

%   A tick's cost is quadratic in the sprites per cell, so the search stops where
%   many active sprites share few positions.
has_growing_crowd(Start, State) :-
    exceeds_growth_limit(Start, State),
    state{active:Active} :< State,
    findall(X-Y, ( member(Sprite, Active), sprite{x:X, y:Y} :< Sprite ), Positions),
    sort(Positions, Distinct),
    length(Positions, Count),
    length(Distinct, DistinctCount),
    Count > 8*DistinctCount.

%   A step counts as more nodes the more sprites it visits, so that a budget bounds the work.
count_step_nodes(State, NodeCount) :-
    state{active:Active, overlay:Overlay} :< State,
    length(Active, ActiveCount),
    functor(Overlay, _, OverlayArity),
    NodeCount is 0.5 + ActiveCount/8 + OverlayArity/100.

%   A new sprite, a cooldown, a lifetime or a timer can delay a change by TickCount ticks.
count_idle_ticks(Action, Rules, State, TickCount) :-
    rules{kinds:Kinds} :< Rules,
    state{active:Active, avatar_id:AvatarId, timers:Timers, tick:Tick} :< State,
    (   Action \== wait
    ->  sprite{id:AvatarId} :< Avatar,
        ( memberchk(Avatar, Active) -> extend_delay(Kinds, Tick, Avatar, 0, TickCount) ; TickCount = 0 )
    ;   Timers = [DueTick-_|_]
    ->  TimerDelay is DueTick-Tick,
        foldl(extend_delay(Kinds, Tick), Active, TimerDelay, TickCount)
    ;   foldl(extend_delay(Kinds, Tick), Active, 0, TickCount)
    ).

extend_delay(Kinds, Tick, Sprite, Delay0, Delay) :-
    sprite{kind:KindName, first_tick:FirstTick} :< Sprite,
    get_dict(KindName, Kinds, Kind),
    kind{cooldown:Cooldown, lifetime:Lifetime, params:Params} :< Kind,
    ( get_dict(spawnCooldown, Params, SpawnDelay) -> true ; SpawnDelay = 0 ),
    ( Lifetime == none -> ExpiryDelay = 0 ; ExpiryDelay = Lifetime ),
    StartDelay is max(0, FirstTick-Tick+1),
    Delay is max(max(Delay0, StartDelay+Cooldown-1), max(SpawnDelay, ExpiryDelay)).

%!  apply_action(+Rules, +Problem, +State0, +Action, -State, -Status) is det.
%
%   Status is `goal`, `open` or `pruned`.

apply_action(Rules, Problem, State0, Action, State, Status) :-
    _{goal:Goal, untested_pairs:Untested, edge_kinds:EdgeKinds, edge_goal_kinds:EdgeGoalKinds} :< Problem,
    (   Untested == [],
        Goal \= collision(_)
    ->  step(Rules, State0, Action, State),
        Collisions = []
    ;   trace(Rules, State0, Action, State, report(_, Collisions, _))
    ),
    state_outcome(State, Outcome),
    (   ( causes_goal_collision(Goal, Collisions) ; has_left_level(State, EdgeGoalKinds) )
    ->  Status = goal
    ;   (   member(contact(Kind, _, OtherKind, _, _), Collisions),
            memberchk(pair(Kind, OtherKind), Untested)
        ;   has_left_level(State, EdgeKinds)
        ;   Outcome == loss
        )
    ->  Status = pruned
    ;   ( Outcome == win ; Goal = counts(Ranges), compute_gap(Ranges, State, 0) )
    ->  Status = goal
    ;   Status = open
    ).

causes_goal_collision(collision(Pairs), Collisions) :-
    member(contact(KindA, InventoryA, KindB, InventoryB, _), Collisions),
    member(pair(Kind, Inventory, OtherKind, OtherInventory), Pairs),
    member(Kind-Held-OtherKind-OtherHeld,
           [KindA-InventoryA-KindB-InventoryB, KindB-InventoryB-KindA-InventoryA]),
    memberchk(Inventory, [any, Held]),
    memberchk(OtherInventory, [any, OtherHeld]).

%   Fails if State is a duplicate, or the avatar is dead or outside the level.
compute_priority(State, Features, Hash, search(_, Problem, Seen, _), Priority) :-
    _{goal:Goal, counted_kinds:Kinds, novelty_penalties:Penalties} :< Problem,
    state{tick:Tick, counts:AllCounts} :< State,
    (   Goal == survive
    ->  Phase = Tick
    ;   Phase = 0
    ),
    trie_insert(Seen, state(Phase, Hash), 0),
    state_avatar(State, Cell, _, Inventory),
    Cell >= 0,
    state_pose(State, X, Y, Orientation),
    select_counts(Kinds, AllCounts, Counts),
    estimate_distance(Problem, State, Distance),
    term_hash(partition(Distance, Counts, Inventory), Partition),
    term_hash(pose(Partition, X, Y, Orientation), Pose),
    FeatureSalt is Partition*Partition,
    PairSalt is Pose*Pose,
    record_features(Features, Seen, FeatureSalt, PairSalt, 3, Novelty),
    increment_counter(Seen, queue(Partition, Novelty), Rank),
    arg(Novelty, Penalties, Penalty),
    (   trie_lookup(Seen, partition(Partition), PartitionRank)
    ->  true
    ;   increment_counter(Seen, partitions(Distance), PartitionRank),
        trie_insert(Seen, partition(Partition), PartitionRank)
    ),
    Priority is log(Rank*PartitionRank)/log(2) + Penalty + Distance.

increment_counter(Seen, Key, Count) :-
    ( trie_lookup(Seen, Key, Count0) -> Count is Count0+1 ; Count = 1 ),
    trie_update(Seen, Key, Count).

select_counts([], _, []).
select_counts([Kind|Kinds], AllCounts, [Count|Counts]) :-
    ( get_dict(Kind, AllCounts, Count) -> true ; Count = 0 ),
    select_counts(Kinds, AllCounts, Counts).

record_features([], _, _, _, Novelty, Novelty).
record_features([Feature|Features], Seen, FeatureSalt, PairSalt, Novelty0, Novelty) :-
    PairKey is Feature xor PairSalt,
    (   trie_insert(Seen, PairKey, 0)
    ->  FeatureKey is Feature xor FeatureSalt,
        ( trie_insert(Seen, FeatureKey, 0) -> Novelty1 = 1 ; Novelty1 is min(2, Novelty0) )
    ;   Novelty1 = Novelty0
    ),
    record_features(Features, Seen, FeatureSalt, PairSalt, Novelty1, Novelty).
