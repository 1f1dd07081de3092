:- module(state_queries,
          [ state_score/2,             % +State, -Score
            state_outcome/2,           % +State, -Outcome
            state_rng/2,               % +State, -RngState
            state_tick/2,              % +State, -Tick
            state_size/3,              % +State, -Width, -Height
            state_cell_size/2,         % +State, -CellSize
            state_count/3,             % +State, +Kind, -Count
            state_avatar/4,            % +State, -Cell, -Kind, -Inventory
            state_pose/4,              % +State, -Column, -Row, -Orientation
            state_inventory/2,         % +State, -Inventory
            state_active_positions/3,  % +State, +Kinds, -Positions
            exceeds_growth_limit/2,    % +Start, +State
            state_cell/3,              % +State, +Cell, -Content
            state_changes/2,           % +State, -Changes
            state_sprites/2,           % +State, -Sprites
            state_changed_kinds/2,     % +State, -Kinds
            state_identities/3,        % +State, +Kind, -Ids
            state_positions/3          % +State, +Kind, -Positions
          ]).
:- use_module(records).
:- use_module(handles).
:- use_module(spatial_grid).
:- use_module(sprites).

/** <module> State accessors

Here a Cell is Y*Width + X, and a sprite is in the cell that contains its
centre. The Content of a cell is a list of Kind-Inventory in standard order,
with one element per sprite.
*/

%!  state_score(+State, -Score) is det.

state_score(State, Score) :-
    state{score:Score} :< State.

%!  state_rng(+State, -RngState) is det.
%
%   RngState is the integer state of the random number generator.

state_rng(State, RngState) :-
    state{rng_state:RngState} :< State.

%!  state_outcome(+State, -Outcome) is det.
%
%   Outcome is `none`, `win` or `loss`.

state_outcome(State, Outcome) :-
    state{outcome:Outcome} :< State.

%!  state_tick(+State, -Tick) is det.
%
%   Tick is the number of actions taken so far.

state_tick(State, Tick) :-
    state{tick:Tick} :< State.

%!  state_size(+State, -Width, -Height) is det.

state_size(State, Width, Height) :-
    state_level(State, Level),
    level{width:Width, height:Height} :< Level.

%!  state_cell_size(+State, -CellSize) is det.

state_cell_size(State, CellSize) :-
    state_level(State, Level),
    level{cell_size:CellSize} :< Level.

state_level(State, Level) :-
    state{level_key:LevelKey} :< State,
    shared_term(LevelKey, Level).

%!  state_count(+State, +Kind, -Count) is det.
%
%   Count is the number of sprites of exactly Kind.

state_count(State, Kind, Count) :-
    state{counts:Counts} :< State,
    total_count([Kind], Counts, Count).

%!  state_avatar(+State, -Cell, -Kind, -Inventory) is semidet.
%
%   Fails if the avatar is dead. Cell is -1 while it is outside the level.

state_avatar(State, Cell, Kind, Inventory) :-
    living_avatar(State, Avatar),
    sprite{kind:Kind, inventory:Inventory} :< Avatar,
    state_level(State, Level),
    (   centre_cell(Avatar, Level, Index)
    ->  Cell is Index-1
    ;   Cell = -1
    ).

living_avatar(State, Avatar) :-
    state{avatar_id:Id, active:Active} :< State,
    sprite{id:Id, status:alive} :< Avatar,
    memberchk(Avatar, Active).

%!  state_pose(+State, -Column, -Row, -Orientation) is semidet.
%!  state_inventory(+State, -Inventory) is semidet.
%
%   Accessors for the living avatar. Between cells, Column and Row are fractional.

state_pose(State, Column, Row, Orientation) :-
    living_avatar(State, Avatar),
    sprite{x:X, y:Y, orientation:Orientation} :< Avatar,
    state_level(State, Level),
    level{cell_size:CellSize} :< Level,
    Column is X/CellSize,
    Row is Y/CellSize.

state_inventory(State, Inventory) :-
    living_avatar(State, Avatar),
    sprite{inventory:Inventory} :< Avatar.

%!  state_active_positions(+State, +Kinds, -Positions) is det.
%
%   Positions has Column-Row for each active sprite of Kinds. Sprites that need
%   updates are always active.

state_active_positions(_, [], Positions) =>
    Positions = [].
state_active_positions(State, Kinds, Positions) =>
    state{active:Active} :< State,
    state_level(State, Level),
    level{cell_size:CellSize} :< Level,
    active_positions(Active, Kinds, CellSize, Positions).

active_positions([], _, _, []).
active_positions([Sprite|Sprites], Kinds, CellSize, Positions) :-
    sprite{kind:Kind, x:X, y:Y} :< Sprite,
    (   memberchk(Kind, Kinds)
    ->  Column is X/CellSize,
        Row is Y/CellSize,
        Positions = [Column-Row|Rest]
    ;   Positions = Rest
    ),
    active_positions(Sprites, Kinds, CellSize, Rest).

%!  exceeds_growth_limit(+Start, +State) is semidet.
%
%   State has over 40 more active sprites than Start. A search should stop
%   there, because the cost of a tick is quadratic in the sprites per cell.

exceeds_growth_limit(Start, State) :-
    state{active:InitialActive} :< Start,
    state{active:Active} :< State,
    length(InitialActive, InitialCount),
    length(Active, Count),
    Count > InitialCount + 40.

%!  state_cell(+State, +Cell, -Content) is det.

state_cell(State, Cell, Content) :-
    state{active:Active, overlay:Overlay} :< State,
    state_level(State, Level),
    Index is Cell+1,
    cell_inactive_sprites(Index, Level, Overlay, Inactive),
    include(is_in_cell(Index, Level), Active, ActiveInCell),
    append(ActiveInCell, Inactive, Sprites),
    cell_content(Sprites, Index, Level, Content).

is_in_cell(Index, Level, Sprite) :-
    centre_cell(Sprite, Level, Index).

%   All Sprites cover the cell, but one between cells may have its centre in another.
cell_content([], _, _, []).
cell_content([Sprite|Sprites], Index, Level, Content) :-
    cell_content(Sprites, Index, Level, Others),
    sprite{kind:Kind, inventory:Inventory, status:Status, x:X, y:Y} :< Sprite,
    level{cell_size:CellSize} :< Level,
    (   Status == alive,
        ( X mod CellSize + Y mod CellSize =:= 0 -> true ; centre_cell(Sprite, Level, Index) )
    ->  ( Others == [] -> Content = [Kind-Inventory] ; msort([Kind-Inventory|Others], Content) )
    ;   Content = Others
    ).

%!  state_changes(+State, -Changes) is det.
%
%   Changes lists Cell-Content, by cell, for the cells whose content differs
%   from the level's initial content. It is ground, and equal for two states of
%   a level if and only if all their cells have equal content. Its cost depends
%   on the number of changes, not on the level's area.

state_changes(State, Changes) :-
    state{active:Active, overlay:Overlay} :< State,
    state_level(State, Level),
    key_by_cell(Active, Level, Pairs),
    group_pairs(Pairs, Groups),
    add_inactive_sprites(Groups, Level, Overlay, ActiveCells),
    put_dict(ActiveCells, Overlay, AllCells),
    dict_pairs(AllCells, _, Cells),
    changed_cells(Cells, Level, Changes).

key_by_cell([], _, []).
key_by_cell([Sprite|Sprites], Level, Pairs) :-
    (   centre_cell(Sprite, Level, Index)
    ->  Pairs = [Index-Sprite|Rest]
    ;   Pairs = Rest
    ),
    key_by_cell(Sprites, Level, Rest).

add_inactive_sprites([], _, _, []).
add_inactive_sprites([Index-Active|Groups], Level, Overlay, [Index-Sprites|Cells]) :-
    cell_inactive_sprites(Index, Level, Overlay, Inactive),
    append(Active, Inactive, Sprites),
    add_inactive_sprites(Groups, Level, Overlay, Cells).

changed_cells([], _, []).
changed_cells([Index-Sprites|Cells], Level, Changes) :-
    level{grid:Grid} :< Level,
    arg(Index, Grid, InitialSprites),
    cell_content(Sprites, Index, Level, Content),
    cell_content(InitialSprites, Index, Level, InitialContent),
    (   Content == InitialContent
    ->  Changes = Rest
    ;   Cell is Index-1,
        Changes = [Cell-Content|Rest]
    ),
    changed_cells(Cells, Level, Rest).

%!  state_sprites(+State, -Sprites) is det.
%
%   Sprites lists Kind-Positions, by name, for each kind that has a sprite.
%   Unlike that of the other accessors, its cost grows with the whole level.

state_sprites(State, Sprites) :-
    state{counts:Counts} :< State,
    dict_pairs(Counts, _, Unsorted),
    keysort(Unsorted, Kinds),
    convlist(kind_positions(State), Kinds, Sprites).

kind_positions(State, Kind-Count, Kind-Positions) :-
    Count > 0,
    state_positions(State, Kind, Positions).

%!  state_changed_kinds(+State, -Kinds) is det.
%
%   The sprites of every kind not in Kinds are as in the initial level.

state_changed_kinds(State, Kinds) :-
    state{active:Active, overlay:Overlay} :< State,
    state_level(State, Level),
    level{grid:Grid} :< Level,
    dict_pairs(Overlay, _, Cells),
    kinds_not_in(Active, [], KindNames, Rest),
    changed_kinds(Cells, Grid, Rest),
    sort(KindNames, Kinds).

changed_kinds([], _, []).
changed_kinds([Index-Inactive|Cells], Grid, KindNames) :-
    arg(Index, Grid, InitialSprites),
    kinds_not_in(Inactive, InitialSprites, KindNames, KindNames1),
    kinds_not_in(InitialSprites, Inactive, KindNames1, Rest),
    changed_kinds(Cells, Grid, Rest).

kinds_not_in([], _, Tail, Tail).
kinds_not_in([Sprite|Sprites], Others, KindNames, Tail) :-
    (   memberchk(Sprite, Others)
    ->  KindNames = Rest
    ;   sprite{kind:KindName} :< Sprite,
        KindNames = [KindName|Rest]
    ),
    kinds_not_in(Sprites, Others, Rest, Tail).

%!  state_positions(+State, +Kind, -Positions) is det.
%
%   Positions has [X, Y] for each sprite of exactly Kind, sorted. Coordinates
%   are in cells, rounded to three decimals between cells.

state_positions(State, Kind, Positions) :-
    state_kind_sprites(State, Kind, Sprites),
    state_level(State, Level),
    level{cell_size:CellSize} :< Level,
    cell_positions(Sprites, CellSize, Unsorted),
    msort(Unsorted, Positions).

%!  state_identities(+State, +Kind, -Ids) is det.
%
%   Ids are the persistent ids of the sprites of Kind, in the order of
%   state_positions/3.

state_identities(State, Kind, Ids) :-
    state_kind_sprites(State, Kind, Sprites),
    maplist(position_id_pair, Sprites, Keyed),
    msort(Keyed, Sorted),
    pairs_values(Sorted, Ids).

position_id_pair(Sprite, X/Y-Id) :-
    sprite{id:Id, x:X, y:Y} :< Sprite.

state_kind_sprites(State, Kind, Sprites) :-
    state{active:Active, overlay:Overlay} :< State,
    state_level(State, Level),
    state_count(State, Kind, Count),
    kind_sprites(Kind, Count, Active, Level, Overlay, Sprites).

cell_positions([], _, []).
cell_positions([Sprite|Sprites], CellSize, [[Column, Row]|Positions]) :-
    sprite{x:X, y:Y} :< Sprite,
    pixels_to_cells(X, CellSize, Column),
    pixels_to_cells(Y, CellSize, Row),
    cell_positions(Sprites, CellSize, Positions).

pixels_to_cells(Pixels, CellSize, Cells) :-
    (   Pixels mod CellSize =:= 0
    ->  Cells is Pixels // CellSize
    ;   Cells is round(Pixels*1000/CellSize) / 1000.0
    ).
