:- module(task_moves, [apply_moves//4]).    % +Directions, +Instance, +State0, -State
:- use_module(instances).
:- use_module(rules).

/** <module> The logic engine of section 3.4: move the avatar, and apply the matching rule

A state is state(Cell, Held, Changes, Points, Status). Held is the number of the
object in the inventory, or 0. Changes is an ordered list of Slot-Number for
each slot that no longer holds its initial object, with 0 if it is empty. Status
is `playing` or `finished`.
*/

%!  apply_moves(+Directions, +Instance, +State0, -State)// is det.
%
%   The list described holds each cell X-Y that the avatar entered or was
%   blocked from entering, each followed by the category of the object, if any,
%   that it collided with there.

apply_moves([], _, State, State) --> [].
apply_moves([Direction|Directions], Instance, State0, State) -->
    follow_path([Direction], Instance, State0, State1),
    apply_moves(Directions, Instance, State1, State).

%   Follow a path while each step ends in its target cell. A belt on the path
%   replaces the remaining steps with its own path.
follow_path([], _, State, State) --> [].
follow_path([Direction|Path0], Instance, State0, State) -->
    (   { State0 = state(From, _, _, _, playing),
          adjacent_cell(Direction, From, Cell),
          cell_slot(Instance, Cell, Slot)
        }
    ->  [Cell],
        resolve_collision(Slot, Instance, State0, Outcome),
        { apply_changes(Outcome, at(Instance, Cell, Slot), State0, State1),
          ( memberchk(carry(Path), Outcome) -> true ; Path = Path0 )
        },
        (   { arg(1, State1, Cell) }
        ->  follow_path(Path, Instance, State1, State)
        ;   { State = State1 }
        )
    ;   { State = State0 }
    ).

adjacent_cell(up,    X-Y0, X-Y) :- Y is Y0-1.
adjacent_cell(down,  X-Y0, X-Y) :- Y is Y0+1.
adjacent_cell(left,  X0-Y, X-Y) :- X is X0-1.
adjacent_cell(right, X0-Y, X-Y) :- X is X0+1.

resolve_collision(Slot, Instance, state(_, Held, Changes, _, _), Outcome) -->
    { ( memberchk(Slot-Number, Changes) -> true ; Number = Slot ) },
    (   { instance_object(Instance, Number, Target) }
    ->  { Target = object(_, _, Category),
          ( instance_object(Instance, Held, Inventory) -> true ; Inventory = nothing ),
          ( outcome(touch(Target, Inventory), Outcome) -> true ; Outcome = [] )
        },
        [Category]
    ;   { Outcome = [enter] }
    ).

apply_changes([], _, State, State).
apply_changes([Change|Changes], Location, State0, State) :-
    apply_change(Change, Location, State0, State1),
    apply_changes(Changes, Location, State1, State).

apply_change(enter, at(_, Cell, _), state(_, Held, Changes, Points, Status),
             state(Cell, Held, Changes, Points, Status)).
apply_change(remove(Target), Location, State0, State) :-
    apply_change(replace(Target, nothing), Location, State0, State).
apply_change(replace(_, New), at(_, _, Slot), state(Cell, Held, Changes0, Points, Status),
             state(Cell, Held, Changes, Points, Status)) :-
    object_number(New, Number),
    ( selectchk(Slot-_, Changes0, Others) -> true ; Others = Changes0 ),
    ( Number == Slot -> Changes = Others ; msort([Slot-Number|Others], Changes) ).
apply_change(hold(Object), _, state(Cell, _, Changes, Points, Status),
             state(Cell, Held, Changes, Points, Status)) :-
    object_number(Object, Held).
apply_change(score(Reward), _, state(Cell, Held, Changes, Points0, Status),
             state(Cell, Held, Changes, Points, Status)) :-
    Points is Points0+Reward.
apply_change(finish, _, state(Cell, Held, Changes, Points, _),
             state(Cell, Held, Changes, Points, finished)).
apply_change(teleport(Object, Condition), at(Instance, _, _),
             state(From, Held, Changes, Points, Status),
             state(To, Held, Changes, Points, Status)) :-
    (   instance_object(Instance, _, Object),
        task_rules:Condition
    ->  initial_cell(Instance, Object, To)
    ;   To = From
    ).
apply_change(carry(_), _, State, State).  % follow_path//4 moves the avatar

object_number(nothing, 0).
object_number(object(Number, _, _), Number).
