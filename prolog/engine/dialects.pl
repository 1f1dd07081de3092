:- module(dialects,
          [ run_tick/3,       % +Dialect, +Action, +World
            schedule_rules/3  % +Dialect, +Declared, -Rules
          ]).
:- use_module(paper, []).
:- use_module(gvgai, []).
:- use_module(empa, []).
:- use_module(colas, []).
:- use_module(py_vgdl, []).

/** <module> Dispatch to the dialects

A dialect is a column of dialect_settings.pl, and a module that exports these two
predicates, without their first argument. They determine the order of execution.
The implementations of classes, effects and terminations are shared.
*/

%!  run_tick(+Dialect, +Action, +World) is det.
%
%   Run one tick, up to but excluding the removal of killed sprites.

run_tick(paper,   Action, World) :- paper:run_tick(Action, World).
run_tick(gvgai,   Action, World) :- gvgai:run_tick(Action, World).
run_tick(empa,    Action, World) :- empa:run_tick(Action, World).
run_tick(colas,   Action, World) :- colas:run_tick(Action, World).
run_tick(py_vgdl, Action, World) :- py_vgdl:run_tick(Action, World).

%!  schedule_rules(+Dialect, +Declared, -Rules) is det.
%
%   Sort the pair and edge rules into execution order.

schedule_rules(Dialect, Declared, Rules) :-
    Dialect:schedule_rules(Declared, Rules).
