:- module(levels, [compile_level/3]).    % +Rules, +Layout, -Level
:- use_module(records).
:- use_module(dialect_settings).
:- use_module(pathfinding).
:- use_module(spatial_grid).
:- use_module(sprites).

/** <module> Construction of a level from its layout */

%!  compile_level(+Rules, +Layout, -Level) is det.
%
%   Layout is as for engine:load_level/3.

compile_level(Rules, layout(Width, Height, Placements), Level) :-
    rules{dialect:Dialect, options:Options, kinds:Kinds, members:Members} :< Rules,
    dialect_setting(Dialect, cell_size, Source),
    level_cell_size(Source, Options, Width, Height, CellSize),
    place_sprites(Placements, 1, CellSize, Kinds, Sprites),
    (   has_setting(Dialect, flicker_numbers, shared)
    ->  foldl(number_initial_flicker(Kinds), Sprites, counts{}, _)
    ;   true
    ),
    build_level(Width, Height, CellSize, Sprites, Passable, Level),
    findall(Kind,
            ( member(KindName, Options.get(obs, [])),
              member(Kind, Members.KindName)
            ),
            ObstacleKinds),
    include(has_kind_in(ObstacleKinds), Sprites, Obstacles),
    passable_cells(Level, Obstacles, Passable).

level_cell_size(square_size, Options, Width, Height, CellSize) =>
    (   get_dict(square_size, Options, CellSize),
        CellSize > 0
    ->  true
    ;   CellSize is max(2, 800 // max(Width, Height))
    ).
level_cell_size(block_size, Options, _, _, CellSize) =>
    CellSize is max(1, Options.block_size).
level_cell_size(Pixels, _, _, _, CellSize) =>
    CellSize = Pixels.

%   Number the Flickers of each kind from 0, as sprites:force_create_sprite/5 does.
number_initial_flicker(Kinds, Sprite, Counts0, Counts) :-
    sprite{kind:KindName} :< Sprite,
    get_dict(KindName, Kinds, Kind),
    (   kind{lifetime:none} :< Kind
    ->  Counts = Counts0
    ;   total_count([KindName], Counts0, Number),
        set_fields(sprite{class_state:flicker_number(Number)}, Sprite),
        Count is Number+1,
        put_dict(KindName, Counts0, Count, Counts)
    ).

place_sprites([], _, _, _, []).
place_sprites([at(KindName, Column, Row, Inventory)|Placements], Id, CellSize, Kinds,
              [Sprite|Sprites]) :-
    get_dict(KindName, Kinds, Kind),
    X is Column*CellSize,
    Y is Row*CellSize,
    new_sprite(Kind, Id, X, Y, -1, Sprite0),
    put_fields(sprite{inventory:Inventory}, Sprite0, Sprite),
    NextId is Id+1,
    place_sprites(Placements, NextId, CellSize, Kinds, Sprites).

has_kind_in(KindNames, Sprite) :-
    sprite{kind:KindName} :< Sprite,
    memberchk(KindName, KindNames).
