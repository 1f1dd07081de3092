:- module(spatial_grid,
          [ build_level/6,               % +Width, +Height, +CellSize, +Sprites, ?Passable, -Level
            covered_cells/4,             % +X, +Y, +Level, -Cells
            centre_cell/3,               % +Sprite, +Level, -Cell
            register_sprite/5,           % +Cell, +Sprite, +World, -Others, -Earlier
            registered_sprites/3,        % +Cell, +World, -Sprites
            consume_collision_budget/2,  % +Count, +World
            sprites_overlap/3,           % +A, +B, +CellSize
            is_out_of_bounds/2,          % +Sprite, +Level
            cell_inactive_sprites/4,     % +Cell, +Level, +Overlay, -Sprites
            kind_inactive_sprites/4,     % +Kind, +Level, +Overlay, -Sprites
            group_pairs/2,               % +Pairs, -Groups
            sort_by_key/3,               % :Key, +List, -Sorted
            edit_overlay/4               % +Edits, +Level, +Overlay0, -Overlay
          ]).
:- use_module(records).

/** <module> Spatial index of the sprites

A level is a grid of its initial sprites. It is stored once and shared by all
its states. A state adds an overlay, which replaces the modified cells, and a
list of the active sprites. A tick visits an inactive sprite only if an active
one enters its cell.

A sprite is listed in every cell that it covers. Cells are numbered from 1, row by row,
and positions outside the level wrap to some cell inside. Sharing a cell is therefore
only the broad phase of collision detection; sprites_overlap/3 is the exact test.
*/

%!  build_level(+Width, +Height, +CellSize, +Sprites, ?Passable, -Level) is det.
%
%   Sprites are aligned to cells, and in order of creation.

build_level(Width, Height, CellSize, Sprites, Passable, Level) :-
    CellCount is Width*Height,
    Capacity is max(2000, 2*CellCount),
    new_record(level{width:Width, height:Height, cell_size:CellSize, cell_count:CellCount,
                     capacity:Capacity, passable:Passable, grid:Grid,
                     initial_sprites:InitialSprites, initial_overlaps:InitialOverlaps}, Level),
    map_list_to_pairs(origin_cell(Level), Sprites, CellPairs),
    group_pairs(CellPairs, Cells),
    cell_lists(1, CellCount, Cells, Lists),
    Grid =.. [grid|Lists],
    map_list_to_pairs(sprite_kind_name, Sprites, Kinds),
    group_pairs(Kinds, ByKind),
    dict_pairs(InitialSprites, initial_sprites, ByKind),
    findall(Pair-Cell,
            (member(Cell-CellSprites, Cells), overlapping_kinds(CellSprites, Pair)),
            Pairs),
    group_pairs(Pairs, InitialOverlaps).

%!  group_pairs(+Pairs, -Groups) is det.
%
%   Groups are Key-Values pairs, sorted by key. Values keep their order in Pairs.

group_pairs(Pairs, Groups) :-
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups).

%!  sort_by_key(:Key, +List, -Sorted) is det.
%
%   Stable sort of List by the Value of call(Key, Element, Value).

:- meta_predicate sort_by_key(2, +, -).

sort_by_key(Key, List, Sorted) :-
    map_list_to_pairs(Key, List, Keyed),
    keysort(Keyed, Pairs),
    pairs_values(Pairs, Sorted).

sprite_kind_name(Sprite, Kind) :-
    sprite{kind:Kind} :< Sprite.

overlapping_kinds(CellSprites, Lower-Upper) :-
    CellSprites = [_,_|_],
    maplist(sprite_kind_name, CellSprites, Kinds),
    msort(Kinds, Sorted),
    clumped(Sorted, KindCounts),
    append(_, [Lower-Count|Later], KindCounts),
    (   Count > 1,
        Upper = Lower
    ;   member(Upper-_, Later)
    ).

cell_lists(Index, CellCount, _, Lists), Index > CellCount =>
    Lists = [].
cell_lists(Index, CellCount, Cells0, Lists) =>
    (   Cells0 = [Index-Sprites|Cells]
    ->  Lists = [Sprites|Rest]
    ;   Lists = [[]|Rest],
        Cells = Cells0
    ),
    Next is Index+1,
    cell_lists(Next, CellCount, Cells, Rest).

%!  covered_cells(+X, +Y, +Level, -Cells) is det.
%
%   Cells are the one, two or four cells that a sprite at pixel X, Y covers.

:- inline(covered_cells/4).
covered_cells(X, Y, Level, Cells) :-
    level{width:Width, cell_size:CellSize, cell_count:CellCount} :< Level,
    Cell is (Y div CellSize*Width + X div CellSize) mod CellCount + 1,
    (   X mod CellSize =:= 0
    ->  (   Y mod CellSize =:= 0
        ->  Cells = [Cell]
        ;   Below is (Cell+Width-1) mod CellCount + 1,
            Cells = [Cell, Below]
        )
    ;   Right is Cell mod CellCount + 1,
        (   Y mod CellSize =:= 0
        ->  Cells = [Cell, Right]
        ;   Below is (Cell+Width-1) mod CellCount + 1,
            Corner is Below mod CellCount + 1,
            Cells = [Cell, Right, Below, Corner]
        )
    ).

origin_cell(Level, Sprite, Cell) :-
    sprite{x:X, y:Y} :< Sprite,
    covered_cells(X, Y, Level, [Cell|_]).

%!  centre_cell(+Sprite, +Level, -Cell) is semidet.
%
%   Cell contains the centre of Sprite. Fails if that is outside the level.

centre_cell(Sprite, Level, Cell) :-
    sprite{x:X, y:Y} :< Sprite,
    level{width:Width, height:Height, cell_size:CellSize} :< Level,
    Column is (X + CellSize//2) div CellSize,
    Row is (Y + CellSize//2) div CellSize,
    Column >= 0, Column < Width,
    Row >= 0, Row < Height,
    Cell is Row*Width + Column + 1.

%!  register_sprite(+Cell, +Sprite, +World, -Others, -Earlier) is det.
%
%   List the active Sprite in Cell for the rest of the tick. Others are the cell's
%   inactive sprites and those registered earlier, which may since have moved.
%   Earlier is Others without the latest run of sprites of Sprite's own kind.

:- inline(register_sprite/5).
register_sprite(Cell, Sprite, World, Others, Earlier) :-
    sprite{kind:KindName} :< Sprite,
    world{level:Level, overlay:Overlay} :< World,
    level{grid:Grid} :< Level,
    arg(Cell, Grid, Content),
    (   Content = registered(Others, LatestKindName, BeforeRun)
    ->  ( LatestKindName == KindName -> Earlier = BeforeRun ; Earlier = Others )
    ;   get_dict(Cell, Overlay, Others)
    ->  Earlier = Others
    ;   Others = Content,
        Earlier = Content
    ),
    setarg(Cell, Grid, registered([Sprite|Others], KindName, Earlier)).

%!  registered_sprites(+Cell, +World, -Sprites) is det.
%
%   Sprites are all those of Cell if one has been registered in it, and otherwise none.

registered_sprites(Cell, World, Sprites) :-
    world{level:Level} :< World,
    level{grid:Grid} :< Level,
    ( arg(Cell, Grid, registered(Registered, _, _)) -> Sprites = Registered ; Sprites = [] ).

%!  consume_collision_budget(+Count, +World) is semidet.
%
%   Subtract Count from the tick's collision budget, or fail if it is too low.
%   Collisions are quadratic in the number of sprites in a cell, so unbounded
%   spawning would otherwise hang.

:- inline(consume_collision_budget/2).
consume_collision_budget(Count, World) :-
    world{collision_budget:Budget0} :< World,
    Budget is Budget0-Count,
    Budget >= 0,
    set_fields(world{collision_budget:Budget}, World).

%!  sprites_overlap(+A, +B, +CellSize) is semidet.
%
%   The bounding boxes of A and B intersect with non-zero area.

:- inline(sprites_overlap/3).
sprites_overlap(A, B, CellSize) :-
    sprite{x:XA, y:YA} :< A,
    sprite{x:XB, y:YB} :< B,
    abs(XA-XB) < CellSize,
    abs(YA-YB) < CellSize.

%!  is_out_of_bounds(+Sprite, +Level) is semidet.
%
%   Some part of Sprite is outside the level.

:- inline(is_out_of_bounds/2).
is_out_of_bounds(Sprite, Level) :-
    sprite{x:X, y:Y} :< Sprite,
    level{width:Width, height:Height, cell_size:CellSize} :< Level,
    (   X < 0 -> true
    ;   Y < 0 -> true
    ;   X > (Width-1)*CellSize -> true
    ;   Y > (Height-1)*CellSize
    ).

%!  cell_inactive_sprites(+Cell, +Level, +Overlay, -Sprites) is det.
%
%   Sprites are the inactive sprites of Cell. Only valid before
%   register_sprite/5 is called on Cell.

cell_inactive_sprites(Cell, Level, Overlay, Sprites) :-
    (   get_dict(Cell, Overlay, Sprites)
    ->  true
    ;   level{grid:Grid} :< Level,
        arg(Cell, Grid, Sprites)
    ).

%!  kind_inactive_sprites(+Kind, +Level, +Overlay, -Sprites) is det.
%
%   Sprites are the inactive sprites of exactly Kind, in no particular order.

kind_inactive_sprites(Kind, Level, Overlay, Sprites) :-
    level{initial_sprites:InitialSprites} :< Level,
    (   get_dict(Kind, InitialSprites, Initial)
    ->  unmodified_sprites(Initial, Level, Overlay, Sprites, OverlaySprites)
    ;   Sprites = OverlaySprites
    ),
    dict_pairs(Overlay, _, Cells),
    overlay_sprites(Cells, Kind, Level, OverlaySprites).

unmodified_sprites([], _, _, Tail, Tail).
unmodified_sprites([Sprite|Initial], Level, Overlay, Sprites, Tail) :-
    (   sprite{active_tick:inactive} :< Sprite,
        origin_cell(Level, Sprite, Cell),
        \+ get_dict(Cell, Overlay, _)
    ->  Sprites = [Sprite|Rest]
    ;   Sprites = Rest
    ),
    unmodified_sprites(Initial, Level, Overlay, Rest, Tail).

overlay_sprites([], _, _, []).
overlay_sprites([Cell-Content|Cells], Kind, Level, Sprites) :-
    sprites_with_origin(Content, Cell, Kind, Level, Sprites, Rest),
    overlay_sprites(Cells, Kind, Level, Rest).

sprites_with_origin([], _, _, _, Tail, Tail).
sprites_with_origin([Sprite|Content], Cell, Kind, Level, Sprites, Tail) :-
    (   sprite{kind:Kind, active_tick:inactive} :< Sprite,
        origin_cell(Level, Sprite, Cell)
    ->  Sprites = [Sprite|Rest]
    ;   Sprites = Rest
    ),
    sprites_with_origin(Content, Cell, Kind, Level, Rest, Tail).

%!  edit_overlay(+Edits, +Level, +Overlay0, -Overlay) is det.
%
%   Edits, latest first, are delete(Id, X, Y) for a sprite that was activated at
%   X, Y, and insert(Sprite) for one that was deactivated.

edit_overlay([], _, Overlay, Overlay).
edit_overlay([Edit|Edits], Level, Overlay0, Overlay) :-
    index_edits([Edit|Edits], Level, [], Pairs),
    group_pairs(Pairs, Groups),
    edit_cells(Groups, Level, Overlay0, Cells),
    put_dict(Cells, Overlay0, Overlay).

%   Pairs are Cell-Edit, earliest first.
index_edits([], _, Pairs, Pairs).
index_edits([Edit|Edits], Level, Pairs0, Pairs) :-
    edit_position(Edit, X, Y),
    covered_cells(X, Y, Level, Cells),
    pair_with_cells(Cells, Edit, Pairs0, Pairs1),
    index_edits(Edits, Level, Pairs1, Pairs).

edit_position(delete(_, X, Y), X, Y).
edit_position(insert(Sprite), X, Y) :-
    sprite{x:X, y:Y} :< Sprite.

pair_with_cells([], _, Pairs, Pairs).
pair_with_cells([Cell|Cells], Edit, Pairs0, Pairs) :-
    pair_with_cells(Cells, Edit, [Cell-Edit|Pairs0], Pairs).

edit_cells([], _, _, []).
edit_cells([Cell-Edits|Groups], Level, Overlay, [Cell-Sprites|Cells]) :-
    cell_inactive_sprites(Cell, Level, Overlay, Sprites0),
    apply_edits(Edits, Sprites0, Sprites),
    edit_cells(Groups, Level, Overlay, Cells).

apply_edits([], Sprites, Sprites).
apply_edits([Edit|Edits], Sprites0, Sprites) :-
    (   Edit = insert(Sprite)
    ->  Sprites1 = [Sprite|Sprites0]
    ;   Edit = delete(Id, _, _),
        delete_sprite(Sprites0, Id, Sprites1)
    ),
    apply_edits(Edits, Sprites1, Sprites).

delete_sprite([Sprite|Sprites0], Id, Sprites) :-
    (   sprite{id:Id} :< Sprite
    ->  Sprites = Sprites0
    ;   Sprites = [Sprite|Rest],
        delete_sprite(Sprites0, Id, Rest)
    ).
