:- module(class_likelihood,
          [ class_likelihoods/4,  % +RulesHandle, +Candidates, +Samples, -Likelihoods
            predict_updates/3,    % +RulesHandle, +Requests, -Updates
            get_cell_size/2,      % +StateHandle, -CellSize
            initial_age/4         % +RulesHandle, +Parent, +Child, -Age
          ]).
:- use_module('../engine').
:- use_module('../engine/records').
:- use_module('../engine/rng').
:- use_module('../engine/updates').

/** <module> The likelihood of a sprite's behaviour under a sprite class

The engine's update for the class is run once for each quarter of the range of
its first random number. No class samples its move more than once per tick, or
among more than four directions.

A Situation is situation(StateHandle, Tick, Pose, Action, Inventory), and an
Update is as for state_override:simulate_update/4.
*/

%!  predict_updates(+RulesHandle, +Requests, -Updates) is det.
%
%   Updates has the distinct possible updates for each KindName-Situation in Requests.

predict_updates(RulesHandle, Requests, Updates) :-
    rules_of(RulesHandle, Rules),
    stratified_rng_states(4, RngStates),
    maplist(distinct_updates(Rules, RngStates), Requests, Updates).

distinct_updates(Rules, RngStates, KindName-Situation, Updates) :-
    situation_state(Situation, State),
    situation_updates(Rules, RngStates, KindName, State, Situation, Unsorted),
    sort(Unsorted, Updates).

situation_state(situation(Handle, _, _, _, _), State) :-
    state_of(Handle, State).

situation_updates(Rules, RngStates, KindName, State, situation(_, Tick, Pose, Action, Inventory), Updates) :-
    sample_updates(Rules, State, Tick, KindName, input(Pose, Action, Inventory), RngStates, Updates).

%!  get_cell_size(+StateHandle, -CellSize) is det.

get_cell_size(StateHandle, CellSize) :-
    state_of(StateHandle, State),
    state_cell_size(State, CellSize).

%!  initial_age(+RulesHandle, +Parent, +Child, -Age) is det.
%
%   Age is 1 if a sprite of the kind Child is updated in the tick in which Parent spawns it, or else 0.

initial_age(RulesHandle, Parent, Child, Age) :-
    rules_of(RulesHandle, Rules),
    rules{dialect:Dialect, kinds:Kinds} :< Rules,
    get_dict(Parent, Kinds, ParentKind),
    get_dict(Child, Kinds, ChildKind),
    kind{update_order:ParentOrder} :< ParentKind,
    kind{update_order:ChildOrder} :< ChildKind,
    (   is_updated_at_once(Dialect, ParentOrder, ChildOrder)
    ->  Age = 1
    ;   Age = 0
    ).

%!  class_likelihoods(+RulesHandle, +Candidates, +Samples, -Likelihoods) is det.
%
%   Likelihoods has a row for each KindName-SpawnProbability in Candidates, with
%   the probability of each sample(Situation, Move, Orientation, Children, Obstacles):
%
%     - Move is [DX, DY], `removed`, or `survived` if the displacement is unknown
%     - Orientation is the one observed afterwards, or [0, 0]
%     - Children has [Kind, DX, DY] for each sprite that it spawned
%     - Obstacles has the directions [DX, DY] in which a rule may have interfered
%
%   Each kind must spawn whenever it can: SpawnProbability is applied here.

class_likelihoods(RulesHandle, Candidates, Samples, Likelihoods) :-
    rules_of(RulesHandle, Rules),
    stratified_rng_states(4, RngStates),
    maplist(load_sample, Samples, LoadedSamples),
    maplist(candidate_likelihoods(Rules, RngStates, LoadedSamples), Candidates, Likelihoods).

load_sample(Sample, State-Sample) :-
    arg(1, Sample, Situation),
    situation_state(Situation, State).

candidate_likelihoods(Rules, RngStates, Samples, Candidate, Row) :-
    maplist(sample_likelihood(Rules, RngStates, Candidate), Samples, Row).

sample_likelihood(Rules, RngStates, KindName-SpawnProbability, State-Sample, Likelihood) :-
    arg(1, Sample, Situation),
    situation_updates(Rules, RngStates, KindName, State, Situation, Updates),
    foldl(add_likelihood(Sample, SpawnProbability), Updates, 0, Sum),
    length(Updates, Count),
    Likelihood is Sum/max(1, Count).

add_likelihood(sample(_, Move, Orientation, Children, Obstacles), SpawnProbability,
               update(DX, DY, NewOrientation, Status, NewChildren, _), Sum0, Sum) :-
    move_likelihood(Move, Status, DX, DY, Obstacles, MoveLikelihood),
    (   ( Orientation == [0, 0] ; Orientation == NewOrientation )
    ->  TurnLikelihood = 1
    ;   TurnLikelihood = 0.05
    ),
    spawn_likelihood(Children, NewChildren, SpawnProbability, Obstacles, SpawnLikelihood),
    Sum is Sum0 + MoveLikelihood*TurnLikelihood*SpawnLikelihood.

move_likelihood(removed, Status, _, _, _, Likelihood) =>
    ( Status == alive -> Likelihood = 0 ; Likelihood = 1 ).
move_likelihood(_, Status, _, _, _, Likelihood), Status \== alive =>
    Likelihood = 0.
move_likelihood(survived, _, _, _, _, Likelihood) =>
    Likelihood = 1.
move_likelihood([X, Y], _, DX, DY, Obstacles, Likelihood) =>
    (   is_near(X, Y, DX, DY)
    ->  Likelihood = 1
    ;   is_obstructed(DX, DY, Obstacles)
    ->  ( X =:= 0, Y =:= 0 -> Likelihood = 0.9 ; Likelihood = 0.1 )
    ;   Likelihood = 0
    ).

spawn_likelihood([], [], _, _, Likelihood) =>
    Likelihood = 1.
spawn_likelihood([], [[_, DX, DY]|_], Probability, Obstacles, Likelihood) =>
    (   is_obstructed(DX, DY, Obstacles)  % a rule may have removed the child at once
    ->  Likelihood is 1 - 0.3*Probability
    ;   Likelihood is 1-Probability
    ).
spawn_likelihood([[Kind, X, Y]|_], Children, Probability, _, Likelihood) =>
    (   member([Kind, DX, DY], Children),
        is_near(X, Y, DX, DY)
    ->  Likelihood = Probability
    ;   memberchk([Kind, _, _], Children)  % the child may have moved in its first tick
    ->  Likelihood is 0.2*Probability
    ;   Likelihood = 0
    ).

is_near(X, Y, DX, DY) :-
    abs(X-DX) + abs(Y-DY) < 0.03 + 0.1*(abs(X)+abs(Y)).

is_obstructed(DX, DY, Obstacles) :-
    X is integer(sign(DX)),
    Y is integer(sign(DY)),
    memberchk([X, Y], Obstacles).
