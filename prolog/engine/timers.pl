:- module(timers,
          [ start_rule_timers/1,   % +World
            add_timer/2,           % +Params, +World
            pop_due_events/2,      % +World, -Events
            restart_rule_timer/2   % +Rule, +World
          ]).
:- use_module(records).

/** <module> GVGAI's timers

A state's timers are Tick-Event pairs, earliest first; of equal ticks, the one
scheduled last is first. An event is timed(Rule) for a rule on TIME, or
once(Rule) for one that addTimer scheduled.
*/

%!  start_rule_timers(+World) is det.
%
%   Schedule the rules on TIME, replacing those of any other theory.

start_rule_timers(World) :-
    world{rules:Rules, timers:Timers0} :< World,
    rules{timed_rules:TimedRules} :< Rules,
    exclude(subsumes_term(_-timed(_)), Timers0, Timers),
    set_fields(world{timers:Timers}, World),
    maplist(start_rule_timer(World), TimedRules).

start_rule_timer(World, Rule) :-
    world{tick:CurrentTick} :< World,
    rule{params:Params} :< Rule,
    (   get_dict(nextExecution, Params, _),
        get_dict(timer, Params, FirstTick)
    ->  true
    ;   FirstTick = 0
    ),
    (   FirstTick >= CurrentTick
    ->  schedule_event(FirstTick, timed(Rule), World)
    ;   rule_period(Rule, Period)
    ->  NextTick is CurrentTick + (FirstTick-CurrentTick) mod Period,
        schedule_event(NextTick, timed(Rule), World)
    ;   true
    ).

rule_period(Rule, Period) :-
    rule{params:Params} :< Rule,
    _{repeating:true, timer:Ticks} :< Params,
    Period is max(1, Ticks).

%!  restart_rule_timer(+Rule, +World) is det.
%
%   Schedule Rule, which has just fired, again if it is `repeating`.

restart_rule_timer(Rule, World) :-
    (   rule_period(Rule, Period)
    ->  world{tick:CurrentTick} :< World,
        NextTick is CurrentTick+Period,
        schedule_event(NextTick, timed(Rule), World)
    ;   true
    ).

%!  add_timer(+Params, +World) is det.
%
%   Params are those of addTimer, and are also passed to the delayed effect.

add_timer(Params, World) :-
    world{tick:CurrentTick} :< World,
    _{timer:Delay, ftype:Effect} :< Params,
    (   get_dict(scoreChange, Params, Score)
    ->  true
    ;   Score = 0
    ),
    new_record(rule{number:none, priority:none, patient:none, agent:none,
                    effect:Effect, params:Params, score:Score}, Rule),
    Tick is CurrentTick+Delay,
    schedule_event(Tick, once(Rule), World).

schedule_event(Tick, Event, World) :-
    world{timers:Timers0} :< World,
    keysort([Tick-Event|Timers0], Timers),
    set_fields(world{timers:Timers}, World).

%!  pop_due_events(+World, -Events) is det.
%
%   Remove from the timers the Events that are due in this tick.

pop_due_events(World, Events) :-
    world{tick:CurrentTick, timers:Timers0} :< World,
    pop_due_events(Timers0, CurrentTick, Events, Timers),
    set_fields(world{timers:Timers}, World).

pop_due_events(Timers0, CurrentTick, Events, Timers) :-
    (   Timers0 = [Tick-Event|Later],
        Tick =< CurrentTick
    ->  Events = [Event|Rest],
        pop_due_events(Later, CurrentTick, Rest, Timers)
    ;   Events = [],
        Timers = Timers0
    ).
