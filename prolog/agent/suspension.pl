:- module(suspension,
          [ avatar_region/4,  % +Rules, +States, +Ticks, -Region
            firing_region/4,  % +Rules, +States, +Ticks-FlightTicks, -Region
            shot_region/5,    % +Rules, +State, +Kind, +Ticks, -Region
            suspend_sprites/5 % +Rules, +Kinds, +Regions, +State0, -State
          ]).
:- use_module(library(aggregate)).
:- use_module('../engine').
:- use_module('../engine/records').

/** <module> Suspension of the sprites that a short search cannot reach

A tick costs time for each active sprite. A suspended sprite is neither updated nor
hit, but is still counted, so it triggers no termination. A state with suspended
sprites is valid only within the search that made it. Distances are in cells.
*/

margin(3).                              % covers the proximity cost, cooldown phases and pushes

%!  avatar_region(+Rules, +States, +Ticks, -Region) is det.
%
%   Region is what the avatar of any of States can reach in Ticks. All states of a beam
%   share one, so that no action gains from hiding a distant event.

avatar_region(Rules, States, Ticks, Region) :-
    (   aggregate_all(r(min(X), min(Y), max(X), max(Y), max(Speed)),
                      ( member(State, States),
                        state_pose(State, X, Y, _),
                        state_avatar(State, _, KindName, _),
                        kind_speed(Rules, KindName, Speed)
                      ),
                      r(Left, Top, Right, Bottom, MaxSpeed))
    ->  Region = box(Left, Top, Right, Bottom, MaxSpeed, Ticks)
    ;   Region = everywhere
    ).

%!  firing_region(+Rules, +States, +Ticks-FlightTicks, -Region) is det.
%
%   Region has the rows and columns along which the avatar can fire within Ticks.

firing_region(Rules, States, Ticks-FlightTicks, Region) :-
    avatar_region(Rules, States, Ticks, AvatarRegion),
    (   AvatarRegion = box(Left, Top, Right, Bottom, Speed, _)
    ->  Reach is Ticks*Speed,
        TotalTicks is Ticks+FlightTicks,
        Region = cross(Left, Top, Right, Bottom, Reach, TotalTicks)
    ;   Region = everywhere
    ).

%!  shot_region(+Rules, +State, +Kind, +Ticks, -Region) is det.
%
%   Region is the path for Ticks of the newest sprite of Kind.

shot_region(Rules, State, KindName, Ticks, Region) :-
    state{active:Active} :< State,
    (   aggregate_all(max(Id, Sprite), (member(Sprite, Active), sprite{id:Id, kind:KindName} :< Sprite),
                      max(_, Shot)),
        sprite{x:PixelX, y:PixelY, orientation:DX/DY} :< Shot,
        DX*DY =:= 0,
        DX+DY =\= 0
    ->  state_cell_size(State, CellSize),
        X is PixelX/CellSize,
        Y is PixelY/CellSize,
        kind_speed(Rules, KindName, Speed),
        Region = ray(X, Y, DX, DY, Speed, Ticks)
    ;   Region = everywhere
    ).

%!  suspend_sprites(+Rules, +Kinds, +Regions, +State0, -State) is det.
%
%   Suspend each sprite of Kinds that can enter none of Regions in time.

suspend_sprites(Rules, KindNames, Regions, State0, State) :-
    state{active:Active0} :< State0,
    (   KindNames == []
    ->  State = State0
    ;   state_cell_size(State0, CellSize),
        state_size(State0, Width, Height),
        filter_sprites(Active0, none, filter(Rules, KindNames, Regions, CellSize, Width/Height), Active),
        put_fields(state{active:Active}, State0, State)
    ).

%   The sprites of a kind are adjacent, so its motion is looked up once.
filter_sprites([], _, _, []).
filter_sprites([Sprite|Sprites], Cache0, Filter, Active) :-
    sprite{kind:KindName, x:PixelX, y:PixelY} :< Sprite,
    Filter = filter(_, _, Regions, CellSize, _),
    (   Cache0 = KindName-Motion
    ->  Cache = Cache0
    ;   kind_motion(Filter, KindName, Motion),
        Cache = KindName-Motion
    ),
    X is PixelX/CellSize,
    Y is PixelY/CellSize,
    (   ( Motion == exempt ; member(Region, Regions), can_enter(Region, X, Y, Motion) )
    ->  Active = [Sprite|Rest]
    ;   Active = Rest
    ),
    filter_sprites(Sprites, Cache, Filter, Rest).

%   Motion is motion(Speed, ThreatSpeed, Width/Height). ThreatSpeed also covers what the
%   kind spawns, and Width/Height is the period of its positions if it wraps around.
kind_motion(filter(Rules, KindNames, _, _, Size), KindName, Motion) :-
    (   memberchk(KindName, KindNames)
    ->  rules{kinds:Kinds} :< Rules,
        get_dict(KindName, Kinds, Kind),
        kind{params:Params, properties:Properties, edge_rules:EdgeRules} :< Kind,
        kind_speed(Rules, KindName, Speed),
        (   memberchk(makes(Parameter), Properties)
        ->  (   get_dict(Parameter, Params, Child),
                atom(Child)
            ->  kind_speed(Rules, Child, ChildSpeed)
            ;   ChildSpeed = 1
            ),
            ThreatSpeed is max(Speed, ChildSpeed)
        ;   ThreatSpeed = Speed
        ),
        (   member(Rule, EdgeRules),
            rule{effect:wrapAround} :< Rule
        ->  Motion = motion(Speed, ThreatSpeed, Size)
        ;   Motion = motion(Speed, ThreatSpeed, 1.0e9/1.0e9)
        )
    ;   Motion = exempt
    ).

%   Speed is in cells per tick.
kind_speed(Rules, KindName, Speed) :-
    rules{kinds:Kinds} :< Rules,
    get_dict(KindName, Kinds, Kind),
    kind{speed:StepLength, cooldown:Cooldown, properties:Properties} :< Kind,
    (   StepLength =\= 0
    ->  Speed is StepLength/max(1, Cooldown)
    ;   ( memberchk(moves(_), Properties) ; memberchk(avatar, Properties) )
    ->  Speed = 1
    ;   Speed = 0
    ).

can_enter(everywhere, _, _, _).
can_enter(box(Left, Top, Right, Bottom, AvatarSpeed, Ticks), X, Y, motion(_, Speed, Width/Height)) :-
    margin(Margin),
    max(0, min(max(Left-X, X-Right), Width - max(Right-X, X-Left)))
        + max(0, min(max(Top-Y, Y-Bottom), Height - max(Bottom-Y, Y-Top)))
        =< Ticks*(AvatarSpeed+Speed) + Margin.
can_enter(cross(Left, Top, Right, Bottom, Reach, Ticks), X, Y, motion(Speed, _, _)) :-
    min(max(Left-X, X-Right), max(Top-Y, Y-Bottom)) =< Reach + Ticks*Speed + 1.
can_enter(ray(X0, Y0, DX, DY, ShotSpeed, Ticks), X, Y, motion(Speed, _, _)) :-
    Ahead is (X-X0)*DX + (Y-Y0)*DY,
    Reach is Speed*min(Ticks, (abs(Ahead)+1)/max(0.01, ShotSpeed-Speed)) + 1,
    abs((X-X0)*DY) + abs((Y-Y0)*DX) =< Reach,
    Ahead >= -Reach,
    Ahead =< Ticks*ShotSpeed + Reach.
