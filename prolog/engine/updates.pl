:- module(updates,
          [ update_sprites/2,  % +Action, +World
            is_updated_at_once/3,  % +Dialect, +ParentOrder, +UpdateOrder
            run_update/4       % +Sprite, +Kind, +Action, +World
          ]).
:- use_module(records).
:- use_module(classes).
:- use_module(sprites).

/** <module> The first phase of a tick outside the paper's dialect: sprite updates */

%!  run_update(+Sprite, +Kind, +Action, +World) is det.
%
%   Run the update of Sprite's class, and remove it at the end of its lifetime.

:- inline(run_update/4).
run_update(Sprite, Kind, Action, World) :-
    sprite{id:Id, x:X, y:Y, status:Status, cooldown_start:CooldownStart,
           first_tick:FirstTick} :< Sprite,
    kind{behaviour:Behaviour, lifetime:Lifetime} :< Kind,
    world{tick:Tick} :< World,
    (   (   Status == dead_avatar
        ;   Action == wait,
            world{dialect:Dialect, avatar_id:Id} :< World,
            has_setting(Dialect, update_on_wait, false)
        )
    ->  NextStart is CooldownStart+1,   % not updated, so its cooldown is paused
        set_fields(sprite{cooldown_start:NextStart}, Sprite)
    ;   (   sprite{last_x:X, last_y:Y} :< Sprite
        ->  true
        ;   ( Behaviour == empa_spawner -> true ; Behaviour == clock_spawner )
        ->  true                        % these spawners keep their last position
        ;   set_fields(sprite{last_x:X, last_y:Y}, Sprite)
        ),
        update_sprite(Behaviour, Sprite, Kind, Action, World),
        (   Lifetime \== none,
            Tick-FirstTick+1 >= Lifetime
        ->  expire_sprite(Sprite, World),
            expire_same_number(Sprite, World)
        ;   true
        )
    ).

%!  update_sprites(+Action, +World) is det.
%
%   Update the active sprites. Some dialects also update a sprite that these
%   create, if its kind is later in the update order.

update_sprites(Action, World) :-
    world{active:Sprites} :< World,
    process_update_queue(Sprites, Action, World).

process_update_queue([], _, _).
process_update_queue([Sprite|Sprites0], Action, World) :-
    sprite{kind:KindName} :< Sprite,
    world{kinds:Kinds} :< World,
    get_dict(KindName, Kinds, Kind),
    run_update(Sprite, Kind, Action, World),
    world{dirty:Created} :< World,
    (   Created == []
    ->  Sprites = Sprites0
    ;   world{dialect:Dialect} :< World,
        has_setting(Dialect, first_update, next_tick)
    ->  set_fields(world{dirty:[]}, World),
        Sprites = Sprites0
    ;   Sprites0 = [Next|_],
        sprite{kind:KindName} :< Next
    ->  Sprites = Sprites0              % enqueue new sprites after this kind
    ;   set_fields(world{dirty:[]}, World),
        kind{update_order:UpdateOrder} :< Kind,
        foldl(enqueue_created(UpdateOrder, World), Created, Sprites0, Unsorted),
        sort_by_update_order(Unsorted, World, Sprites)
    ),
    process_update_queue(Sprites, Action, World).

%   py-vgdl removes an expired Flicker by its kind and number, which younger ones can share.
expire_same_number(Sprite, World) :-
    (   sprite{kind:KindName, class_state:flicker_number(Number)} :< Sprite
    ->  kind_sprites(KindName, World, Flickers),
        maplist(expire_if_numbered(Number, World), Flickers)
    ;   true
    ).

expire_if_numbered(Number, World, Sprite) :-
    (   sprite{class_state:flicker_number(Number)} :< Sprite
    ->  expire_sprite(Sprite, World)
    ;   true
    ).

enqueue_created(CurrentOrder, World, Sprite, Queue0, Queue) :-
    sprite_kind(Sprite, World, Kind),
    kind{update_order:UpdateOrder} :< Kind,
    world{dialect:Dialect, tick:Tick} :< World,
    (   is_updated_at_once(Dialect, CurrentOrder, UpdateOrder)
    ->  PreviousTick is Tick-1,
        set_fields(sprite{first_tick:Tick, cooldown_start:PreviousTick}, Sprite),
        Queue = [Sprite|Queue0]
    ;   Queue = Queue0
    ).

%!  is_updated_at_once(+Dialect, +ParentOrder, +UpdateOrder) is semidet.
%
%   A sprite with UpdateOrder is updated in the tick in which one with ParentOrder spawns it.

is_updated_at_once(Dialect, ParentOrder, UpdateOrder) :-
    (   has_setting(Dialect, first_update, own_kind)
    ->  UpdateOrder >= ParentOrder
    ;   has_setting(Dialect, first_update, later_kind),
        UpdateOrder > ParentOrder
    ).
