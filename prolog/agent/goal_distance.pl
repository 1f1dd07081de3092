:- module(goal_distance,
          [ estimate_distance/3,  % +Problem, +State, -Distance
            compute_gap/3,        % +Ranges, +State, -Gap
            count_sprites/3       % +State, +Kinds, ?Count
          ]).
:- use_module('../engine').

/** <module> The heuristic of the width search */

%!  estimate_distance(+Problem, +State, -Distance) is det.
%
%   Distance is goal_weight for each sprite that the goal still needs, plus
%   cell_weight for each cell to the first landmark. A landmark is a list of
%   pair(Kind, Kind), one of which must collide. Each is a prerequisite of the
%   one before it in `landmarks`. One sprite outweighs any number of cells.

estimate_distance(Problem, State, Distance) :-
    _{goal:Goal, goal_weight:GoalWeight, landmarks:Landmarks, cell_weight:CellWeight} :< Problem,
    (   ( Goal = counts(Ranges) ; Goal = win(Ranges) )
    ->  compute_gap(Ranges, State, Gap)
    ;   Goal == survive
    ->  state_tick(State, Tick),
        Gap is -Tick
    ;   Gap = 0
    ),
    (   Landmarks == []
    ->  Distance is GoalWeight*Gap
    ;   state_size(State, Width, Height),
        length(Landmarks, LandmarkCount),
        Diameter is Width+Height,
        measure_landmarks(Landmarks, State, Diameter, CellCount),
        Distance is GoalWeight*Gap + CellWeight*(Gap*LandmarkCount*Diameter + CellCount)
    ).

%   CellCount is the distance of the nearest pair of sprites in the first landmark
%   that has a pair, plus Diameter for each landmark before it.
measure_landmarks([], _, _, 0).
measure_landmarks([Pairs|Landmarks], State, Diameter, CellCount) :-
    foldl(measure_pair(State), Pairs, Diameter, Nearest),
    (   Nearest < Diameter
    ->  CellCount is round(Nearest)
    ;   measure_landmarks(Landmarks, State, Diameter, LaterCount),
        CellCount is Diameter+LaterCount
    ).

measure_pair(State, pair(Kind, OtherKind), Nearest0, Nearest) :-
    state_count(State, Kind, Count),
    state_count(State, OtherKind, OtherCount),
    (   Count*OtherCount =:= 0
    ->  Nearest = Nearest0
    ;   Count*OtherCount > 400          % too many pairs to measure in each state
    ->  Nearest = 0
    ;   state_positions(State, Kind, Positions),
        state_positions(State, OtherKind, OtherPositions),
        foldl(measure_position(OtherPositions), Positions, Nearest0, Nearest)
    ).

measure_position([], _, Nearest, Nearest).
measure_position([[X, Y]|Positions], [OtherX, OtherY], Nearest0, Nearest) :-
    Nearest1 is min(Nearest0, abs(X-OtherX) + abs(Y-OtherY)),
    measure_position(Positions, [OtherX, OtherY], Nearest1, Nearest).

%!  compute_gap(+Ranges, +State, -Gap) is det.
%
%   Gap is the fewest sprites to create or remove for a count to be in one of Ranges.

compute_gap([], _, 0).
compute_gap([range(Kinds, Minimum, Maximum)|Ranges], State, Gap) :-
    count_sprites(State, Kinds, Count),
    RangeGap is max(0, max(Minimum-Count, Count-Maximum)),
    (   Ranges == []
    ->  Gap = RangeGap
    ;   compute_gap(Ranges, State, OtherGap),
        Gap is min(RangeGap, OtherGap)
    ).

%!  count_sprites(+State, +Kinds, ?Count) is semidet.

count_sprites(State, Kinds, Count) :-
    foldl(add_count(State), Kinds, 0, Total),
    Count = Total.

add_count(State, Kind, Total0, Total) :-
    state_count(State, Kind, Count),
    Total is Total0+Count.
