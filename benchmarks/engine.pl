:- module(engine_benchmark, []).
:- use_module('../prolog/engine').

/** <module> The part of engine.py that times steps inside Prolog */

%!  time_episodes(+RulesHandle, +StateHandle, +Episodes, -Result) is det.
%
%   Run each list of actions from the state, with its own seed, until the game
%   ends. Every state stays usable. Result is StepCount-CpuSeconds.

time_episodes(RulesHandle, StateHandle, Episodes, StepCount-Seconds) :-
    rules_of(RulesHandle, Rules),
    state_of(StateHandle, State),
    statistics(process_cputime, StartTime),
    foldl(run_episode(Rules, State), Episodes, 0, StepCount),
    statistics(process_cputime, EndTime),
    Seconds is EndTime-StartTime.

run_episode(Rules, InitialState, Actions, StepCount0, StepCount) :-
    reseed(InitialState, StepCount0, State),
    run_steps(Actions, Rules, State, StepCount0, StepCount).

run_steps([], _, _, StepCount, StepCount).
run_steps([Action|Actions], Rules, State0, StepCount0, StepCount) :-
    step(Rules, State0, Action, State),
    StepCount1 is StepCount0+1,
    (   state_outcome(State, none)
    ->  run_steps(Actions, Rules, State, StepCount1, StepCount)
    ;   StepCount = StepCount1
    ).
