:- module(inventory,
          [ resource_count/3,        % +Sprite, +Resource, -Count
            has_at_least/2,          % +Sprite, +Params
            has_at_most/2,           % +Sprite, +Params
            add_resource/6,          % +Sprite, +Resource, +Value, +Min, +Max, +World
            add_resource_if_fits/4,  % +Sprite, +Resource, +Value, +World
            add_clamped/4,           % +Sprite, +Resource, +Value, +World
            change_resource/4,       % +Sprite, +Resource, +Value, +World
            apply_queued_changes/1,  % +World
            spend_resource/4,        % +Sprite, +Resource, +Cost, +World
            resource_capacity/3,     % +Resource, +World, -Limit
            resource_value/4,        % +Sprite, +World, -Resource, -Value
            sprite_health/4,         % +Sprite, +World, -Health, -Max
            set_health/3,            % +Sprite, +Health, +World
            add_score/2,             % +Points, +World
            override_score/3         % +Points, +Params, +World
          ]).
:- use_module(records).
:- use_module(sprites).

/** <module> Inventories, health and score */

%!  resource_count(+Sprite, +Resource, -Count) is semidet.

resource_count(Sprite, Resource, Count) :-
    sprite{inventory:Inventory} :< Sprite,
    (   memberchk(Resource-Current, Inventory)
    ->  Count = Current
    ;   Count = 0
    ).

set_resource_count(Sprite, Resource, Count, World) :-
    sprite{inventory:Inventory0} :< Sprite,
    (   selectchk(Resource-_, Inventory0, Others)
    ->  true
    ;   Others = Inventory0
    ),
    (   Count =:= 0
    ->  Inventory = Others
    ;   keysort([Resource-Count|Others], Inventory)
    ),
    activate_sprite(Sprite, World),
    set_fields(sprite{inventory:Inventory}, Sprite).

%!  has_at_least(+Sprite, +Params) is semidet.
%!  has_at_most(+Sprite, +Params) is semidet.
%
%   Compare Sprite's count of `resource` with `limit`.

has_at_least(Sprite, Params) :-
    resource_count(Sprite, Params.resource, Count),
    Count >= Params.limit.

has_at_most(Sprite, Params) :-
    resource_count(Sprite, Params.resource, Count),
    Count =< Params.limit.

%!  add_resource(+Sprite, +Resource, +Value, +Min, +Max, +World) is semidet.
%
%   Add Value to Sprite's count of Resource, clamped to between Min and Max.

add_resource(Sprite, Resource, Value, Min, Max, World) :-
    resource_count(Sprite, Resource, Current),
    Count is max(Min, min(Max, Current+Value)),
    set_resource_count(Sprite, Resource, Count, World).

%!  add_resource_if_fits(+Sprite, +Resource, +Value, +World) is semidet.

add_resource_if_fits(Sprite, Resource, Value, World) :-
    resource_count(Sprite, Resource, Current),
    resource_capacity(Resource, World, Limit),
    Current+Value =< Limit,
    add_resource(Sprite, Resource, Value, 0, Limit, World).

%!  add_clamped(+Sprite, +Resource, +Value, +World) is semidet.
%
%   As add_resource/6, between the dialect's minimum and the capacity of Resource.

add_clamped(Sprite, Resource, Value, World) :-
    world{dialect:Dialect} :< World,
    ( has_setting(Dialect, min_resource, -1) -> Min = -1 ; Min = 0 ),
    resource_capacity(Resource, World, Limit),
    add_resource(Sprite, Resource, Value, Min, Limit, World).

%!  change_resource(+Sprite, +Resource, +Value, +World) is semidet.
%
%   As add_clamped/4, but a dialect may queue the change until apply_queued_changes/1.

change_resource(Sprite, Resource, Value, World) :-
    world{dialect:Dialect} :< World,
    (   has_setting(Dialect, resource_change, queued)
    ->  sprite{} :< Sprite,
        push_field(world{tick_facts:queued_change(Sprite, Resource, Value)}, World)
    ;   add_clamped(Sprite, Resource, Value, World)
    ).

%!  apply_queued_changes(+World) is det.
%
%   Apply the queued changes of resources, earliest first.

apply_queued_changes(World) :-
    world{tick_facts:Facts} :< World,
    apply_queued_changes(Facts, World).

apply_queued_changes([], _).
apply_queued_changes([Fact|Earlier], World) :-
    apply_queued_changes(Earlier, World),
    (   Fact = queued_change(Sprite, Resource, Value)
    ->  add_clamped(Sprite, Resource, Value, World)
    ;   true
    ).

%!  spend_resource(+Sprite, +Resource, +Cost, +World) is semidet.

spend_resource(Sprite, Resource, Cost, World) :-
    resource_count(Sprite, Resource, Current),
    Count is max(0, Current-Cost),
    set_resource_count(Sprite, Resource, Count, World).

%!  resource_capacity(+Resource, +World, -Limit) is det.
%
%   Limit is the dialect's default unless Resource is declared as a resource with a `limit`.

resource_capacity(Resource, World, Limit) :-
    (   resource_params(Resource, World, Params),
        get_dict(limit, Params, Limit)
    ->  true
    ;   world{dialect:Dialect} :< World,
        has_setting(Dialect, default_capacity, unlimited)
    ->  Limit = inf
    ;   Limit = 0
    ).

%!  resource_value(+Sprite, +World, -Resource, -Value) is semidet.
%
%   Sprite is of the resource kind Resource, and collecting it adds Value units.

resource_value(Sprite, World, Resource, Value) :-
    sprite{kind:Resource} :< Sprite,
    resource_params(Resource, World, Params),
    get_dict(value, Params, Value).

resource_params(KindName, World, Params) :-
    world{kinds:Kinds} :< World,
    get_dict(KindName, Kinds, Kind),
    kind{properties:Properties, params:Params} :< Kind,
    memberchk(resource, Properties).

%!  sprite_health(+Sprite, +World, -Health, -Max) is semidet.

sprite_health(Sprite, World, Health, Max) :-
    sprite{health:Health} :< Sprite,
    sprite_kind(Sprite, World, Kind),
    kind{params:Params} :< Kind,
    get_dict(limitHealthPoints, Params, Max).

%!  set_health(+Sprite, +Health, +World) is det.

set_health(Sprite, Health, World) :-
    activate_sprite(Sprite, World),
    set_fields(sprite{health:Health}, Sprite).

%!  add_score(+Points, +World) is det.

add_score(Points, World) :-
    world{score:Score0} :< World,
    Score is Score0+Points,
    set_fields(world{score:Score}, World).

%!  override_score(+Points, +Params, +World) is det.
%
%   Make this firing of a rule score Points instead of its `scoreChange`.

override_score(Points, Params, World) :-
    Difference is Points - Params.scoreChange,
    add_score(Difference, World).
