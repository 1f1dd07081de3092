:- module(sprites,
          [ new_sprite/6,            % +Kind, +Id, +X, +Y, +Tick, -Sprite
            create_sprite/5,         % +KindName, +X, +Y, +World, -Sprite
            is_singleton_free/3,     % +KindName, +KilledKinds, +World
            force_create_sprite/5,   % +KindName, +X, +Y, +World, -Sprite
            kill_sprite/2,           % +Sprite, +World
            kill_sprites/2,          % +Sprites, +World
            remove_sprite/3,         % +Sprite, +Status, +World
            expire_sprite/2,         % +Sprite, +World
            activate_sprite/2,       % +Sprite, +World
            relocate_sprite/4,       % +Sprite, +X, +Y, +World
            has_moved/1,             % +Sprite
            is_alive/1,              % +Sprite
            sprite_in_list/2,        % +Sprite, +Sprites
            pair_key/3,              % +IdA, +IdB, -Key
            sprite_kind/3,           % +Sprite, +World, -Kind
            active_sprites/2,        % +World, -Sprites
            sort_by_update_order/3,  % +Sprites, +World, -Sorted
            kind_sprites/3,          % +KindName, +World, -Sprites
            kind_sprites/6,          % +KindName, +Count, +Active, +Level, +Overlay, -Sprites
            member_sprites/3,        % +KindName, +World, -Sprites
            drop_killed/3,           % +Sprites, +World, -Visible
            total_count/3            % +KindNames, +Counts, -Total
          ]).
:- use_module(records).
:- use_module(spatial_grid).

/** <module> Creation, modification, lookup and removal of sprites during a tick

These predicates overwrite fields in place. An inactive sprite must be activated
before it is changed, or the change is lost when the tick ends.
*/

%!  new_sprite(+Kind, +Id, +X, +Y, +Tick, -Sprite) is det.
%
%   Sprite is a new sprite of Kind, whose first update is in the tick after Tick.

new_sprite(Kind, Id, X, Y, Tick, Sprite) :-
    kind{name:KindName, oriented:Oriented, orientation:Orientation, health:Health} :< Kind,
    FirstTick is Tick+1,
    new_record(sprite{id:Id, kind:KindName, x:X, y:Y, last_x:X, last_y:Y, status:alive,
                      active_tick:inactive, orientation:Orientation, oriented:Oriented,
                      speed:default, cooldown_start:Tick, first_tick:FirstTick, inventory:[],
                      health:Health, class_state:none}, Sprite).

%!  create_sprite(+KindName, +X, +Y, +World, -Sprite) is semidet.
%
%   As force_create_sprite/5, but fails if a singleton that includes KindName
%   already has a sprite.

create_sprite(KindName, X, Y, World, Sprite) :-
    world{dialect:Dialect, killed_kinds:KilledKinds} :< World,
    (   has_setting(Dialect, killed_singleton, counts)
    ->  is_singleton_free(KindName, [], World)
    ;   is_singleton_free(KindName, KilledKinds, World)
    ),
    force_create_sprite(KindName, X, Y, World, Sprite).

%!  is_singleton_free(+KindName, +KilledKinds, +World) is semidet.
%
%   No singleton that includes KindName has a sprite, apart from one sprite for
%   each element of KilledKinds.

is_singleton_free(KindName, KilledKinds, World) :-
    world{kinds:Kinds, counts:Counts} :< World,
    get_dict(KindName, Kinds, Kind),
    kind{singletons:Singletons} :< Kind,
    singletons_allow(Singletons, KilledKinds, Counts).

singletons_allow([], _, _).
singletons_allow([KindNames|Singletons], KilledKinds, Counts) :-
    total_count(KindNames, Counts, Total),
    (   Total =:= 0
    ->  true
    ;   KilledKinds \== [],
        intersection(KilledKinds, KindNames, Killed),
        length(Killed, Total)
    ),
    singletons_allow(Singletons, KilledKinds, Counts).

%!  force_create_sprite(+KindName, +X, +Y, +World, -Sprite) is semidet.
%
%   Add a sprite of KindName. Fails if that kind has reached the level's capacity.

force_create_sprite(KindName, X, Y, World, Sprite) :-
    world{dialect:Dialect, kinds:Kinds, tick:Tick, next_id:Id, counts:Counts0,
          level:Level} :< World,
    get_dict(KindName, Kinds, Kind),
    total_count([KindName], Counts0, Count0),
    level{capacity:Capacity} :< Level,
    Count0 < Capacity,
    new_sprite(Kind, Id, X, Y, Tick, Sprite),
    set_fields(sprite{active_tick:Tick}, Sprite),
    (   has_setting(Dialect, flicker_numbers, shared)
    ->  number_flicker(Sprite, Kind, Count0, World)
    ;   true
    ),
    NextId is Id+1,
    Count is Count0+1,
    put_dict(KindName, Counts0, Count, Counts),
    set_fields(world{next_id:NextId, counts:Counts}, World),
    push_field(world{activated:Sprite}, World),
    push_field(world{dirty:Sprite}, World).

%   A Flicker's number is how many of its kind exist before it: Count, less those killed.
number_flicker(Sprite, Kind, Count, World) :-
    (   kind{lifetime:none} :< Kind
    ->  true
    ;   kind{name:KindName} :< Kind,
        world{killed_kinds:KilledKinds} :< World,
        intersection(KilledKinds, [KindName], Killed),
        length(Killed, KilledCount),
        Number is Count-KilledCount,
        set_fields(sprite{class_state:flicker_number(Number)}, Sprite)
    ).

%!  kill_sprite(+Sprite, +World) is det.
%!  remove_sprite(+Sprite, +Status, +World) is det.
%
%   Set the status of Sprite to `killed`, or to Status (`killed` or `removed`).
%   It is dropped when the tick ends. In GVGAI the controlled avatar instead
%   remains as `dead_avatar`, to which pair rules still apply.

kill_sprite(Sprite, World) :-
    remove_sprite(Sprite, killed, World).

remove_sprite(Sprite, Status, World) :-
    sprite{id:Id, kind:KindName, status:Status0} :< Sprite,
    (   Status0 == alive
    ->  activate_sprite(Sprite, World),
        push_field(world{killed_kinds:KindName}, World),
        (   world{dialect:Dialect, avatar_id:Id} :< World,
            has_setting(Dialect, killed_avatar, remains)
        ->  set_fields(sprite{status:dead_avatar}, Sprite)
        ;   set_fields(sprite{status:Status}, Sprite)
        )
    ;   Status0 == killed
    ->  set_fields(sprite{status:Status}, Sprite)
    ;   true
    ).

%!  expire_sprite(+Sprite, +World) is det.
%
%   End the life of Sprite in the update phase.

expire_sprite(Sprite, World) :-
    world{dialect:Dialect} :< World,
    (   has_setting(Dialect, expired_status, killed)
    ->  remove_sprite(Sprite, killed, World)
    ;   remove_sprite(Sprite, removed, World)
    ).

%!  kill_sprites(+Sprites, +World) is det.

kill_sprites([], _).
kill_sprites([Sprite|Sprites], World) :-
    kill_sprite(Sprite, World),
    kill_sprites(Sprites, World).

%!  activate_sprite(+Sprite, +World) is det.
%
%   Keep Sprite in the active set through the next tick.

activate_sprite(Sprite, World) :-
    sprite{id:Id, x:X, y:Y, active_tick:ActiveTick} :< Sprite,
    world{tick:Tick} :< World,
    (   ActiveTick == inactive
    ->  push_field(world{activated:Sprite}, World),
        push_field(world{overlay_edits:delete(Id, X, Y)}, World)
    ;   true
    ),
    set_fields(sprite{active_tick:Tick}, Sprite).

%!  relocate_sprite(+Sprite, +X, +Y, +World) is det.
%
%   Move Sprite to X, Y for an effect, and queue it for collision detection.

relocate_sprite(Sprite, X, Y, World) :-
    (   sprite{x:X, y:Y} :< Sprite
    ->  true
    ;   activate_sprite(Sprite, World),
        set_fields(sprite{x:X, y:Y}, Sprite),
        push_field(world{dirty:Sprite}, World)
    ).

%!  has_moved(+Sprite) is semidet.

has_moved(Sprite) :-
    \+ sprite{x:X, y:Y, last_x:X, last_y:Y} :< Sprite.

%!  is_alive(+Sprite) is semidet.

:- inline(is_alive/1).
is_alive(Sprite) :-
    sprite{status:alive} :< Sprite.

%!  sprite_in_list(+Sprite, +Sprites) is semidet.

sprite_in_list(Sprite, Sprites) :-
    sprite{id:Id} :< Sprite,
    sprite{id:Id} :< Pattern,
    memberchk(Pattern, Sprites).

%!  pair_key(+IdA, +IdB, -Key) is det.
%
%   Key identifies the ordered pair of sprites, and is small enough for a dict key.

:- inline(pair_key/3).
pair_key(IdA, IdB, Key) :-
    Key is (IdA /\ 0xfffffff) << 28 + (IdB /\ 0xfffffff).

%!  sprite_kind(+Sprite, +World, -Kind) is det.
%
%   Kind is the record of Sprite's own kind.

:- inline(sprite_kind/3).
sprite_kind(Sprite, World, Kind) :-
    sprite{kind:KindName} :< Sprite,
    world{kinds:Kinds} :< World,
    get_dict(KindName, Kinds, Kind).

%!  active_sprites(+World, -Sprites) is det.

active_sprites(World, Sprites) :-
    world{active:Active, activated:Activated} :< World,
    append(Activated, Active, Sprites).

%!  sort_by_update_order(+Sprites, +World, -Sorted) is det.
%
%   Sorted is in update order: by kind, then by id.

sort_by_update_order(Sprites, World, Sorted) :-
    world{kinds:Kinds} :< World,
    key_by_update_order(Sprites, Kinds, Keyed),
    keysort(Keyed, Pairs),
    pairs_values(Pairs, Sorted).

key_by_update_order([], _, []).
key_by_update_order([Sprite|Sprites], Kinds, [Key-Sprite|Keyed]) :-
    sprite{id:Id, kind:KindName} :< Sprite,
    get_dict(KindName, Kinds, Kind),
    kind{update_order:UpdateOrder} :< Kind,
    Key is UpdateOrder << 40 + Id,
    key_by_update_order(Sprites, Kinds, Keyed).

%!  kind_sprites(+KindName, +World, -Sprites) is det.
%
%   Sprites are those of exactly the kind KindName, oldest first, including any
%   that were killed in this tick.

kind_sprites(KindName, World, Sprites) :-
    world{level:Level, overlay:Overlay, counts:Counts} :< World,
    (   get_dict(KindName, Counts, Count),
        Count > 0
    ->  active_sprites(World, Active),
        kind_sprites(KindName, Count, Active, Level, Overlay, Unsorted),
        sort(1, @<, Unsorted, Sprites)
    ;   Sprites = []
    ).

%!  kind_sprites(+KindName, +Count, +Active, +Level, +Overlay, -Sprites) is det.
%
%   Sprites are all Count sprites of KindName, in no particular order.

kind_sprites(KindName, Count, Active, Level, Overlay, Sprites) :-
    filter_by_kind(Active, KindName, Found),
    (   length(Found, Count)
    ->  Sprites = Found
    ;   kind_inactive_sprites(KindName, Level, Overlay, Inactive),
        append(Found, Inactive, Sprites)
    ).

filter_by_kind([], _, []).
filter_by_kind([Sprite|Sprites], KindName, Found) :-
    (   sprite{kind:KindName, status:Status} :< Sprite,
        Status \== dead_avatar
    ->  Found = [Sprite|Rest]
    ;   Found = Rest
    ),
    filter_by_kind(Sprites, KindName, Rest).

%!  member_sprites(+KindName, +World, -Sprites) is det.
%
%   Sprites are those of each kind that KindName matches, as in kind_sprites/3.

member_sprites(KindName, World, Sprites) :-
    world{rules:Rules} :< World,
    rules{members:Members} :< Rules,
    (   get_dict(KindName, Members, KindNames)
    ->  sprites_of_kinds(KindNames, World, Sprites)
    ;   Sprites = []
    ).

sprites_of_kinds([], _, []).
sprites_of_kinds([KindName|KindNames], World, Sprites) :-
    kind_sprites(KindName, World, First),
    append(First, Rest, Sprites),
    sprites_of_kinds(KindNames, World, Rest).

%!  drop_killed(+Sprites, +World, -Visible) is det.
%
%   Visible are the Sprites that chasers, portals and undoAll can find in this tick.

drop_killed(Sprites, World, Visible) :-
    world{dialect:Dialect} :< World,
    (   has_setting(Dialect, killed_target, hidden)
    ->  include(is_alive, Sprites, Visible)
    ;   Visible = Sprites
    ).

%!  total_count(+KindNames, +Counts, -Total) is det.
%
%   Total is the number of sprites of the kinds KindNames.

total_count([], _, 0).
total_count([KindName|KindNames], Counts, Total) :-
    total_count(KindNames, Counts, Rest),
    (   get_dict(KindName, Counts, Count)
    ->  Total is Rest+Count
    ;   Total = Rest
    ).
