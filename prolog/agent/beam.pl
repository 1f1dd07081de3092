:- module(beam,
          [ find_best_plan/6  % +RulesHandle, +StateHandle, +Seed, +Objective, +Size, -Plan
          ]).
:- use_module('../engine').
:- use_module('../engine/records').
:- use_module(risk).
:- use_module(suspension).

/** <module> Beam search with a short horizon, for games with moving sprites

All states in the beam are at the same tick and start from the same RNG state,
so events that do not depend on the actions affect them equally.

Objective is a dict of

  - actions: the avatar's actions
  - distances: a term whose argument Cell+1 is the distance from Cell to the target
  - count_values: Kind-Value, the value of each sprite of Kind
  - resource_values: Resource-Value, the value of each unit that the avatar holds
  - point_value: the value of one point of score
  - collision_rewards: pair(Kind, Kind)-Value, the reward for the first collision of
    two kinds
  - rewarded_movers: the first kinds of those pairs
  - accepts_loss: whether a rewarded collision is worth a loss in the same tick
  - target_kinds: kinds to approach at their current positions
  - converging_kinds: empty, or two kinds whose sprites should be brought together
  - threats: dynamic kinds that may harm the avatar
  - proximity_cost: the cost of one tick next to a threat
  - projectiles: kinds that the avatar fires, and that take time to arrive
  - first_action_risks: Action-Risk, the probability of a loss if the plan starts
    with Action
  - suspendable_kinds: kinds whose distant sprites need no simulation: see suspension.pl
*/

discount(0.96).
outcome_value(win, 100).
outcome_value(loss, -100).
step_cost(0.004).                       % per tick and per step of remaining distance
risk_cost(40).
miss_cost(0.02).
health_weight(1).                       % per unit of the logarithm of the avatar's health
max_projectile_ticks(14).               % how long a projectile is simulated
max_shot_depth(4).                      % later shots are not simulated to their end

%!  find_best_plan(+RulesHandle, +StateHandle, +Seed, +Objective, +Size, -Plan) is det.
%
%   Size is Width-MaxDepth. Plan is [Actions, RewardDepth, Distance]. RewardDepth is
%   the number of actions up to the first that earns a reward, or 0 if none does.
%   Distance is the avatar's from the target after Actions, or 0 if the avatar is gone.

find_best_plan(RulesHandle, StateHandle, Seed, Objective, Width-MaxDepth,
               [Actions, RewardDepth, Distance]) :-
    rules_of(RulesHandle, Rules),
    state_of(StateHandle, State0),
    reseed(State0, Seed, State),
    state_value(State, Objective, Value),
    get_dict(collision_rewards, Objective, Unclaimed),
    Root = node(0, State, Value, [], 0, Unclaimed),
    build_baseline(Rules, Objective, State, Value, Baseline),
    search_beam(1, MaxDepth, Width, search(Rules, Objective, Baseline), State, [Root], none, _-Best),
    Best = node(_, FinalState, _, ReversedActions, RewardDepth, _),
    reverse(ReversedActions, Actions),
    (   state_pose(FinalState, X, Y, _)
    ->  estimate_distance(FinalState, X, Y, Objective, Distance)
    ;   Distance = 0
    ).

%   Best is Cost-Node. Terminal is the best Cost-Node so far that ends the game,
%   or `none`.
search_beam(Depth, MaxDepth, Width, Search, Start, Nodes0, Terminal0, Best) :-
    suspend_distant_sprites(Depth, MaxDepth, Search, Nodes0, Nodes),
    foldl(expand_node(Depth, Search), Nodes, Children, []),
    keysort(Children, Ranked),
    prune_beam(Ranked, Width, [], Beam, Terminal0, Terminal),
    (   Terminal = Cost-_,
        ( Cost < -50 ; Beam == [] )
    ->  Best = Terminal
    ;   Beam = [Best|_],
        Best = _-node(_, State, _, _, _, _),
        ( Depth >= MaxDepth ; exceeds_growth_limit(Start, State) )
    ->  true
    ;   NextDepth is Depth+1,
        pairs_values(Beam, BeamNodes),
        search_beam(NextDepth, MaxDepth, Width, Search, Start, BeamNodes, Terminal, Best)
    ).

suspend_distant_sprites(Depth, MaxDepth, search(Rules, Objective, _), Nodes0, Nodes) :-
    _{suspendable_kinds:Kinds, projectiles:Projectiles} :< Objective,
    maplist(arg(2), Nodes0, States),
    Ticks is MaxDepth-Depth+1,
    avatar_region(Rules, States, Ticks, Region),
    max_shot_depth(MaxShotDepth),
    (   Projectiles \== [],
        Depth =< MaxShotDepth
    ->  AimingTicks is MaxShotDepth-Depth,
        max_projectile_ticks(FlightTicks),
        firing_region(Rules, States, AimingTicks-FlightTicks, FiringRegion),
        Regions = [Region, FiringRegion]
    ;   Regions = [Region]
    ),
    maplist(suspend_in_node(Rules, Kinds, Regions), Nodes0, Nodes).

suspend_in_node(Rules, Kinds, Regions, node(Return, State0, Value, Actions, RewardDepth, Unclaimed),
                node(Return, State, Value, Actions, RewardDepth, Unclaimed)) :-
    suspend_sprites(Rules, Kinds, Regions, State0, State).

%   Keep the best node for each key, up to Width nodes.
prune_beam([], _, _, [], Terminal, Terminal).
prune_beam([Cost-(Key-Node)|Ranked], Width, Keys, Beam, Terminal0, Terminal) :-
    (   Key == terminal
    ->  (   Terminal0 = BestCost-_,
            BestCost =< Cost
        ->  Terminal1 = Terminal0
        ;   Terminal1 = Cost-Node
        ),
        prune_beam(Ranked, Width, Keys, Beam, Terminal1, Terminal)
    ;   Width > 0,
        \+ memberchk(Key, Keys)
    ->  Beam = [Cost-Node|Rest],
        NextWidth is Width-1,
        prune_beam(Ranked, NextWidth, [Key|Keys], Rest, Terminal0, Terminal)
    ;   prune_beam(Ranked, Width, Keys, Beam, Terminal0, Terminal)
    ).

expand_node(Depth, Search, Node, Children, Tail) :-
    Search = search(_, Objective, _),
    get_dict(actions, Objective, Actions),
    foldl(build_child(Depth, Search, Node), Actions, Children, Tail).

build_child(Depth, Search, Parent, Action, [Cost-(Key-Node)|Tail], Tail) :-
    Search = search(_, Objective, _),
    Parent = node(Return0, State0, Value0, Actions, RewardDepth0, Unclaimed0),
    step_with_rewards(Search, State0, Action, State, Unclaimed0, Unclaimed, CollisionReward),
    state_value(State, Objective, Value),
    discount(Discount),
    Weight is Discount**Depth,
    state_outcome(State, Outcome),
    (   terminal_value(Outcome, CollisionReward, Objective, OutcomeValue)
    ->  Reward is OutcomeValue*(1+Weight)/2/Weight,
        Key = terminal,
        ShotReward = 0
    ;   state_pose(State, X, Y, Orientation)
    ->  estimate_distance(State, X, Y, Objective, Distance),
        threat_cost(State, X, Y, Objective, ThreatCost),
        projectile_reward(Action, Depth, Search, State0, State, Value, Unclaimed, ShotReward),
        pair_distance(State, Objective, PairDistance),
        step_cost(StepCost),
        Reward is Value - Value0 + CollisionReward + ShotReward
                  - StepCost*(Distance+5*PairDistance) - ThreatCost,
        state{counts:Counts} :< State,
        Key = key(X, Y, Orientation, PairDistance, Counts)
    ;   outcome_value(loss, Reward),
        Key = terminal,
        ShotReward = 0
    ),
    first_action_cost(Depth, Action, Objective, RiskCost),
    Return is Return0 + Weight*Reward - RiskCost,
    (   RewardDepth0 =:= 0,
        Value-Value0+CollisionReward+ShotReward > 0.01
    ->  RewardDepth = Depth
    ;   RewardDepth = RewardDepth0
    ),
    Cost is -Return,
    Node = node(Return, State, Value, [Action|Actions], RewardDepth, Unclaimed).

terminal_value(Outcome, CollisionReward, Objective, Value) :-
    (   Outcome == loss,
        CollisionReward > 0,
        get_dict(accepts_loss, Objective, true)
    ->  outcome_value(win, Value)
    ;   outcome_value(Outcome, Value)
    ).

%   CollisionReward is the value of the Unclaimed0 pairs of kinds that collide in this step.
step_with_rewards(Search, State0, Action, State, Unclaimed0, Unclaimed, CollisionReward) :-
    Search = search(Rules, Objective, _),
    (   Unclaimed0 == []
    ->  step(Rules, State0, Action, State),
        Unclaimed = [],
        CollisionReward = 0
    ;   get_dict(rewarded_movers, Objective, Movers),
        trace_kinds(Rules, State0, Action, Movers, State, Collisions),
        foldl(claim_collision_reward, Collisions, Unclaimed0-0, Unclaimed-CollisionReward)
    ).

claim_collision_reward(contact(Kind, _, OtherKind, _, _), Unclaimed0-CollisionReward0,
                     Unclaimed-CollisionReward) :-
    (   ( selectchk(pair(Kind, OtherKind)-Value, Unclaimed0, Unclaimed)
        ; selectchk(pair(OtherKind, Kind)-Value, Unclaimed0, Unclaimed)
        )
    ->  CollisionReward is CollisionReward0+Value
    ;   Unclaimed = Unclaimed0,
        CollisionReward = CollisionReward0
    ).

%   Value is that of State's score, sprite counts, inventory and health.
state_value(State, Objective, Value) :-
    _{count_values:CountValues, resource_values:ResourceValues, point_value:PerPoint} :< Objective,
    state{counts:Counts, score:Score} :< State,
    PointValue is PerPoint*Score,
    sum_count_values(CountValues, Counts, PointValue, Value1),
    (   state_inventory(State, Inventory)
    ->  foldl(add_resource_value(ResourceValues), Inventory, Value1, Value2)
    ;   Value2 = Value1
    ),
    (   state_health(State, Health)
    ->  health_weight(Weight),
        Value is Value2 + Weight*log(Health)
    ;   Value = Value2
    ).

sum_count_values([], _, Value, Value).
sum_count_values([Kind-PerSprite|CountValues], Counts, Value0, Value) :-
    (   get_dict(Kind, Counts, Count)
    ->  Value1 is Value0 + PerSprite*Count
    ;   Value1 = Value0
    ),
    sum_count_values(CountValues, Counts, Value1, Value).

add_resource_value(ResourceValues, Resource-Count, Value0, Value) :-
    (   memberchk(Resource-PerUnit, ResourceValues)
    ->  Value is Value0 + PerUnit*Count
    ;   Value = Value0
    ).

first_action_cost(Depth, Action, Objective, Cost) :-
    (   Depth =:= 1,
        get_dict(first_action_risks, Objective, Risks),
        memberchk(Action-Risk, Risks)
    ->  risk_cost(RiskCost),
        Cost is RiskCost*Risk
    ;   Cost = 0
    ).

%   DistanceMap is for the target positions at the root. Within 4 steps, the
%   current positions of Targets are more accurate.
estimate_distance(State, X, Y, Objective, Distance) :-
    _{distances:DistanceMap, target_kinds:Targets} :< Objective,
    state_size(State, Width, Height),
    Column is max(0, min(Width-1, round(X))),
    Row is max(0, min(Height-1, round(Y))),
    Index is Row*Width + Column + 1,
    arg(Index, DistanceMap, CellDistance),
    IndexX is Index + integer(sign(X-Column)),
    IndexY is Index + Width*integer(sign(Y-Row)),
    distance_slope(DistanceMap, IndexX, CellDistance, SlopeX),
    distance_slope(DistanceMap, IndexY, CellDistance, SlopeY),
    MapDistance is CellDistance + SlopeX*abs(X-Column) + SlopeY*abs(Y-Row),
    (   Targets \== [],
        CellDistance =< 4,
        state_active_positions(State, Targets, [Position|Positions])
    ->  min_distance([Position|Positions], X, Y, 6, NearestDistance),
        Distance is (MapDistance+3*NearestDistance)/4
    ;   Distance = MapDistance
    ).

%   Between cells, the distance is interpolated towards that of the next cell.
distance_slope(DistanceMap, Index, CellDistance, Slope) :-
    (   Index >= 1,
        arg(Index, DistanceMap, NextDistance)
    ->  Slope is max(-1, min(1, NextDistance-CellDistance))
    ;   Slope = 0
    ).

%   PairDistance is the minimum distance between the two kinds to bring together.
pair_distance(State, Objective, PairDistance) :-
    (   get_dict(converging_kinds, Objective, [MovedKind, TargetKind])
    ->  state_positions(State, MovedKind, MovedPositions),
        state_positions(State, TargetKind, TargetPositions),
        findall(X-Y, member([X, Y], TargetPositions), Positions),
        foldl(update_min_distance(Positions), MovedPositions, 1000, Min),
        ( Min < 1000 -> PairDistance = Min ; PairDistance = 0 )
    ;   PairDistance = 0
    ).

update_min_distance(Positions, [X, Y], Min0, Min) :-
    min_distance(Positions, X, Y, Min0, Min).

min_distance([], _, _, Min, Min).
min_distance([PX-PY|Positions], X, Y, Min0, Min) :-
    Min1 is min(Min0, abs(PX-X) + abs(PY-Y)),
    min_distance(Positions, X, Y, Min1, Min).

%   Each threat within 4 steps costs in inverse proportion to its squared distance.
threat_cost(State, X, Y, Objective, Cost) :-
    _{threats:Threats, proximity_cost:ProximityCost} :< Objective,
    state_active_positions(State, Threats, Positions),
    sum_proximities(Positions, X, Y, 0, Proximity),
    Cost is ProximityCost*Proximity.

sum_proximities([], _, _, Proximity, Proximity).
sum_proximities([PX-PY|Positions], X, Y, Proximity0, Proximity) :-
    Distance is abs(PX-X) + abs(PY-Y),
    (   Distance < 4
    ->  Proximity1 is Proximity0 + 1/max(1, Distance)**2
    ;   Proximity1 = Proximity0
    ),
    sum_proximities(Positions, X, Y, Proximity1, Proximity).

%   Baseline has, for each tick, the value that the state gains if the avatar only
%   waits. A projectile gets no credit for that.
build_baseline(Rules, Objective, State, Value, Baseline) :-
    (   get_dict(projectiles, Objective, [_|_])
    ->  max_projectile_ticks(ProjectileTicks),
        max_shot_depth(ShotDepth),
        TickCount is ProjectileTicks+ShotDepth,
        length(Gains, TickCount),
        foldl(measure_idle_gain(Rules, Objective), Gains, State-Value, _)
    ;   Gains = []
    ),
    Baseline =.. [gains|Gains].

measure_idle_gain(Rules, Objective, Gain, State0-Value0, State-Value) :-
    step(Rules, State0, wait, State),
    state_value(State, Objective, Value),
    Gain is Value-Value0.

%   ShotReward is the reward that a projectile fired by Action, at Depth, will earn
%   in the tick in which it is removed.
projectile_reward(Action, Depth, Search, State0, State, Value, Unclaimed, ShotReward) :-
    (   Action == use,
        max_shot_depth(MaxShotDepth),
        Depth =< MaxShotDepth,
        Search = search(Rules, Objective, _),
        get_dict(projectiles, Objective, Projectiles),
        member(Projectile, Projectiles),
        state_count(State0, Projectile, Count0),
        state_count(State, Projectile, Count),
        Count > Count0
    ->  max_projectile_ticks(Ticks),
        LastDepth is Depth+Ticks,
        get_dict(suspendable_kinds, Objective, Kinds),
        shot_region(Rules, State, Projectile, Ticks, Region),
        suspend_sprites(Rules, Kinds, [Region], State, ShotState),
        simulate_projectile(Depth, LastDepth, Search, Projectile, ShotState, Value, Unclaimed, ShotReward)
    ;   ShotReward = 0
    ).

simulate_projectile(Depth0, LastDepth, Search, Projectile, State0, Value0, Unclaimed0, ShotReward) :-
    Search = search(_, Objective, Baseline),
    Depth is Depth0+1,
    step_with_rewards(Search, State0, wait, State, Unclaimed0, Unclaimed, CollisionReward),
    state_value(State, Objective, Value),
    arg(Depth, Baseline, IdleGain),
    Gain is Value - Value0 - max(0, IdleGain),
    miss_cost(MissCost),
    (   CollisionReward > 0,
        ( IdleGain =< 0 ; Gain > 0 )
    ->  ShotReward = CollisionReward
    ;   \+ state_outcome(State, none)
    ->  ( state_outcome(State, win) -> ShotReward = 1 ; ShotReward = 0 )
    ;   Gain > 0.01
    ->  ShotReward is 0.8*Gain
    ;   Depth < LastDepth,
        state_count(State, Projectile, Count),
        Count > 0
    ->  simulate_projectile(Depth, LastDepth, Search, Projectile, State, Value, Unclaimed, ShotReward)
    ;   ShotReward is min(0, Value - Value0 - min(0, IdleGain)) - MissCost
    ).
