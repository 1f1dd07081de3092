:- module(state_features,
          [ summarise_overlay/3,  % +State, +Summary0, -Summary
            list_features/4,      % +State, +Summary, -Features, -Hash
            has_growing_stack/2   % +Summary0, +Summary
          ]).
:- use_module('../engine/handles', [shared_term/2]).
:- use_module('../engine/records').

/** <module> The features of a state, for the width search

A feature is the pose of an active sprite, or the content of a modified cell.
*/

%!  summarise_overlay(+State, +Summary0, -Summary) is det.
%
%   Summary is overlay(Overlay, Cells, Features, Hash) for the modified cells of
%   State. It reuses the hashes of Summary0 for the cells that the two share,
%   unless Summary0 is `none`.

summarise_overlay(State, Summary0, Summary) :-
    state{overlay:Overlay, level_key:LevelKey} :< State,
    ( Summary0 = overlay(Overlay0, Cells0, _, _) -> true ; Cells0 = [] ),
    (   same_term(Overlay, Overlay0)
    ->  Summary = Summary0
    ;   shared_term(LevelKey, Level),
        level{grid:Grid} :< Level,
        dict_pairs(Overlay, _, Pairs),
        hash_cells(Pairs, Cells0, Grid, Cells, Features, 0, Hash),
        Summary = overlay(Overlay, Cells, Features, Hash)
    ).

%   A cell's hash is 0 if it has its initial content.
hash_cells([], _, _, [], [], Hash, Hash).
hash_cells([Index-Sprites|Pairs], Cells0, Grid, [cell(Index, Sprites, CellHash)|Cells], Features,
           Hash0, Hash) :-
    (   Cells0 = [cell(Index, Sprites0, CellHash0)|Rest0]
    ->  true
    ;   Rest0 = Cells0
    ),
    (   same_term(Sprites, Sprites0)
    ->  CellHash = CellHash0
    ;   arg(Index, Grid, InitialSprites),
        hash_sprites(Sprites, _, [], 0, ContentHash),
        hash_sprites(InitialSprites, _, [], 0, InitialHash),
        CellHash is ContentHash-InitialHash
    ),
    ( CellHash =:= 0 -> Features = Rest ; Features = [CellHash|Rest] ),
    Hash1 is Hash0+CellHash,
    hash_cells(Pairs, Rest0, Grid, Cells, Rest, Hash1, Hash).

%   term_hash/2 has 24 bits. A sum of squares has enough to tell states apart.
hash_sprites([], Tail, Tail, Hash, Hash).
hash_sprites([Sprite|Sprites], [Feature|Features], Tail, Hash0, Hash) :-
    sprite{kind:Kind, x:X, y:Y, orientation:Orientation, inventory:Inventory, health:Health} :< Sprite,
    term_hash(pose(Kind, X, Y, Orientation, Inventory, Health), PoseHash),
    Feature is PoseHash*PoseHash,
    Hash1 is Hash0+Feature,
    hash_sprites(Sprites, Features, Tail, Hash1, Hash).

%!  list_features(+State, +Summary, -Features, -Hash) is det.
%
%   Features are integers, and Hash is their sum. It ignores cooldowns and ages.

list_features(State, overlay(_, _, CellFeatures, OverlayHash), Features, Hash) :-
    state{active:Active} :< State,
    hash_sprites(Active, Features, CellFeatures, OverlayHash, Hash).

%!  has_growing_stack(+Summary0, +Summary) is nondet.
%
%   A cell has gained a sprite, and holds at least 12 inactive ones.

has_growing_stack(overlay(Overlay0, _, _, _), overlay(Overlay, _, _, _)) :-
    \+ same_term(Overlay0, Overlay),
    get_dict(Index, Overlay, Sprites),
    Sprites = [_,_,_,_,_,_,_,_,_,_,_,_|_],
    get_dict(Index, Overlay0, Sprites0),
    length(Sprites0, Count0),
    length(Sprites, Count),
    Count > Count0.
