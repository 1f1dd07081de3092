:- module(pathfinding,
          [ passable_cells/3,        % +Level, +Obstacles, -Passable
            first_path_direction/5   % +Sprite, +X, +Y, +World, -Direction
          ]).
:- use_module(records).
:- use_module(motion).

/** <module> Shortest paths, by breadth-first search on bitsets

A set of cells is an integer with one bit per cell. Its rows are one bit wider
than the level, so that a shift never moves a cell to another row.
*/

%!  passable_cells(+Level, +Obstacles, -Passable) is det.
%
%   Passable is the set of cells that contain none of the sprites Obstacles.

passable_cells(Level, Obstacles, Passable) :-
    level{width:Width, height:Height} :< Level,
    RowMask is (1 << Width) - 1,
    AllCells is RowMask * (((1 << ((Width+1)*Height)) - 1) // ((1 << (Width+1)) - 1)),
    maplist(sprite_bit(Level), Obstacles, Bits),
    sort(Bits, Distinct),
    build_bitset(Distinct, 0, Blocked),
    Passable is AllCells xor Blocked.

sprite_bit(Level, Sprite, Bit) :-
    sprite{x:X, y:Y} :< Sprite,
    position_bit(X, Y, Level, Bit).

%   Set contains the ordered Bits, relative to Base. Divide and conquer keeps
%   most intermediate integers small.
build_bitset([], _, 0).
build_bitset([Bit|Bits], Base, Set) :-
    length(Bits, Count),
    Half is Count // 2,
    length(Lower, Half),
    append(Lower, Upper, Bits),
    build_bitset(Lower, Bit, Low),
    (   Upper = [Middle|_]
    ->  build_bitset(Upper, Middle, High),
        Set is (1 \/ Low \/ High << (Middle-Bit)) << (Bit-Base)
    ;   Set is 1 << (Bit-Base)
    ).

position_bit(X, Y, Level, Bit) :-
    level{width:Width, height:Height, cell_size:CellSize} :< Level,
    Column is X div CellSize,
    Row is Y div CellSize,
    Column >= 0, Column < Width,
    Row >= 0, Row < Height,
    Bit is Row*(Width+1) + Column.

%!  first_path_direction(+Sprite, +X, +Y, +World, -Direction) is semidet.
%
%   Direction starts a shortest path from Sprite's cell to the cell of pixel
%   X, Y. Fails if there is no path, or the cells are the same. Ties are broken
%   in the order up, left, down, right.

first_path_direction(Sprite, X, Y, World, Direction) :-
    sprite{x:FromX, y:FromY} :< Sprite,
    world{level:Level} :< World,
    level{width:Width, passable:Passable} :< Level,
    position_bit(FromX, FromY, Level, From),
    position_bit(X, Y, Level, To),
    From =\= To,
    Stride is Width+1,
    Start is (1 << To) /\ Passable,
    Unvisited is Passable /\ \ Start,
    expand_frontier(Start, Unvisited, Stride, From, LastFrontier),
    action_direction(_, Direction),
    Direction = DX/DY,
    Next is From + DY*Stride + DX,
    Next >= 0,
    getbit(LastFrontier, Next) =:= 1,
    !.                                  % commit to the first direction

%   LastFrontier is the last frontier before the search reaches the cell From.
expand_frontier(Frontier, Unvisited0, Stride, From, LastFrontier) :-
    Frontier =\= 0,
    Next is ((Frontier << 1) \/ (Frontier >> 1) \/ (Frontier << Stride) \/ (Frontier >> Stride))
            /\ Unvisited0,
    (   getbit(Next, From) =:= 1
    ->  LastFrontier = Frontier
    ;   Unvisited is Unvisited0 xor Next,
        expand_frontier(Next, Unvisited, Stride, From, LastFrontier)
    ).
