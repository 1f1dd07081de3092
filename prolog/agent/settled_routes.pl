:- module(settled_routes,
          [ follow_route/5,    % +RulesHandle, +StateHandle, +Moves, +Settling, -Result
            has_left_level/2   % +State, +Kinds
          ]).
:- use_module('../engine').
:- use_module('../engine/records').

/** <module> Simulation of moves between states in which nothing moves by itself */

%!  follow_route(+RulesHandle, +StateHandle, +Moves, +Settling, -Result) is det.
%
%   Make each of Moves, and repeat one that the avatar spends on a turn or a
%   cooldown. Settling is settling(DynamicKinds, WrappingKinds, MaxWaits): wait
%   one more tick if a sprite of WrappingKinds is outside the level, and up to
%   MaxWaits ticks until no sprite is of DynamicKinds.
%
%   Result is [Handle, Outcome, Actions, Changes, Counts, Collisions], where
%   Collisions are those of the last move and the waits. A sprite that the move
%   takes out of the level collides with EOS.

follow_route(RulesHandle, StateHandle, Moves, settling(DynamicKinds, WrappingKinds, MaxWaits),
             [Handle, Outcome, Actions, Changes, Counts, Collisions]) :-
    rules_of(RulesHandle, Rules),
    state_of(StateHandle, State0),
    make_moves(Moves, Rules, State0, State1, Actions, Waits, SpriteCollisions, LaterCollisions),
    ( has_left_level(State1, WrappingKinds) -> MinWaits = 1 ; MinWaits = 0 ),
    wait_until_still(0, limits(MinWaits, MaxWaits, DynamicKinds, State0), Rules, State1, State, Waits,
                     LaterCollisions),
    keep_state(State, Handle),
    state_outcome(State, Outcome),
    state_changes(State, Changes),
    state{counts:Counts} :< State,
    findall(contact(Kind, [], 'EOS', [], false),
            ( get_dict(Kind, Counts, _), once(has_left_level(State1, [Kind])) ),
            EdgeCollisions),
    append(SpriteCollisions, EdgeCollisions, Collisions).

make_moves([], _, State, State, Actions, Actions, Collisions, Collisions).
make_moves([Move|Moves], Rules, State0, State, Actions0, Actions, Collisions0, Collisions) :-
    make_move(0, Move, Rules, State0, State1, Actions0, Actions1, MoveCollisions),
    ( Moves == [] -> append(MoveCollisions, Collisions1, Collisions0) ; Collisions1 = Collisions0 ),
    make_moves(Moves, Rules, State1, State, Actions1, Actions, Collisions1, Collisions).

make_move(RepeatCount, Move, Rules, State0, State, [Move|Actions0], Actions, Collisions) :-
    trace(Rules, State0, Move, State1, report(_, Collisions1, _)),
    (   state_pose(State0, X, Y, _),
        state_pose(State1, X, Y, _),
        \+ memberchk(contact(_, _, _, _, true), Collisions1),
        state_outcome(State1, none),
        state_avatar(State1, _, KindName, _),
        rules{kinds:Kinds} :< Rules,
        get_dict(KindName, Kinds, Kind),
        kind{cooldown:Cooldown} :< Kind,
        RepeatCount =< Cooldown
    ->  NextCount is RepeatCount+1,
        make_move(NextCount, Move, Rules, State1, State, Actions0, Actions, Collisions2),
        append(Collisions1, Collisions2, Collisions)
    ;   State-Actions-Collisions = State1-Actions0-Collisions1
    ).

wait_until_still(WaitCount, Limits, Rules, State0, State, Waits, Collisions) :-
    Limits = limits(MinWaits, MaxWaits, DynamicKinds, Start),
    (   state_outcome(State0, none),
        (   WaitCount < MinWaits
        ;   WaitCount < MaxWaits,
            \+ exceeds_growth_limit(Start, State0),
            member(Kind, DynamicKinds),
            state_count(State0, Kind, Count),
            Count > 0
        )
    ->  trace(Rules, State0, wait, State1, report(_, WaitCollisions, _)),
        Waits = [wait|LaterWaits],
        append(WaitCollisions, LaterCollisions, Collisions),
        NextCount is WaitCount+1,
        wait_until_still(NextCount, Limits, Rules, State1, State, LaterWaits, LaterCollisions)
    ;   State = State0,
        Waits = [],
        Collisions = []
    ).

%!  has_left_level(+State, +Kinds) is nondet.
%
%   A sprite of Kinds is outside the level, wholly or in part.

has_left_level(State, Kinds) :-
    Kinds \== [],
    state_active_positions(State, Kinds, Positions),
    state_size(State, Width, Height),
    member(X-Y, Positions),
    ( X < 0 ; Y < 0 ; X > Width-1 ; Y > Height-1 ).
