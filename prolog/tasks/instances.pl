:- module(task_instances,
          [ build_instance/6,   % +Width, +Height, +AvatarAppearance, +Labels, +Placements,
                                % -Instance
            cell_slot/3,        % +Instance, +Cell, -Slot
            instance_object/3,  % +Instance, ?Number, -Object
            initial_cell/3      % +Instance, +Object, -Cell
          ]).
:- use_module(categories).

/** <module> The initial configuration of a task instance

Objects are numbered from 1. An object is only ever in a cell where some object
started. Such a cell is a slot, and has the number of its initial object.
*/

%!  build_instance(+Width, +Height, +AvatarAppearance, +Labels, +Placements, -Instance) is det.
%
%   Placements are Appearance-(X-Y), in distinct cells.

build_instance(Width, Height, AvatarAppearance, Labels, Placements,
               instance(Width, Height, Grid, Objects, Cells)) :-
    infer_categories(AvatarAppearance, Labels, Placements, Categories),
    pairs_values(Placements, CellList),
    CellCount is Width*Height,
    functor(Grid, grid, CellCount),
    place_objects(Placements, 1, Width, Categories, Grid, ObjectList),
    term_variables(Grid, EmptyCells),
    maplist(=(0), EmptyCells),
    compound_name_arguments(Objects, objects, ObjectList),
    compound_name_arguments(Cells, cells, CellList).

place_objects([], _, _, _, _, []).
place_objects([Appearance-(X-Y)|Placements], Number, Width, Categories, Grid,
              [object(Number, Appearance, Category)|Objects]) :-
    memberchk(Appearance-Category, Categories),
    Index is Y*Width+X+1,
    arg(Index, Grid, Number),
    NextNumber is Number+1,
    place_objects(Placements, NextNumber, Width, Categories, Grid, Objects).

%!  cell_slot(+Instance, +Cell, -Slot) is semidet.
%
%   Slot is 0 for a cell with no initial object. Fails if Cell is outside the grid.

cell_slot(instance(Width, Height, Grid, _, _), X-Y, Slot) :-
    X >= 0, X < Width, Y >= 0, Y < Height,
    Index is Y*Width+X+1,
    arg(Index, Grid, Slot).

%!  instance_object(+Instance, ?Number, -Object) is nondet.

instance_object(instance(_, _, _, Objects, _), Number, Object) :-
    arg(Number, Objects, Object).

%!  initial_cell(+Instance, +Object, -Cell) is det.

initial_cell(instance(_, _, _, _, Cells), object(Number, _, _), Cell) :-
    arg(Number, Cells, Cell).
