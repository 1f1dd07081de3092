:- module(terminations,
          [ order_terminations/3,   % +Dialect, +Declared, -Sorted
            compile_termination/4,  % +Dialect, +Members, +Declaration, -Termination
            test_terminations/7     % +Dialect, +Terminations, +Counts, +Tick,
                                    % -Outcome, -Bonus, -Numbers
          ]).
:- use_module(library(aggregate)).
:- use_module(records).
:- use_module(spatial_grid).
:- use_module(sprites).

/** <module> Termination conditions

When a theory is loaded, each statement of the TerminationSet is compiled to
termination(Number, Condition, Outcome, Bonus). If several hold, the dialect
selects among them.
*/

%!  order_terminations(+Dialect, +Declared, -Sorted) is det.

order_terminations(Dialect, Declared, Sorted) :-
    (   has_setting(Dialect, termination_order, counters_first)
    ->  sort_by_key(termination_priority, Declared, Sorted)
    ;   Sorted = Declared
    ).

termination_priority(goal(_, Class, Params), Priority) :-
    (   Class \== 'SpriteCounter'
    ->  Priority = 3
    ;   _{stype:avatar, win:false} :< Params
    ->  Priority = 1
    ;   Priority = 2
    ).

%!  compile_termination(+Dialect, +Members, +Declaration, -Termination) is det.

compile_termination(Dialect, Members, goal(Number, Class, Params),
                    termination(Number, Condition, Outcome, Bonus)) :-
    termination_condition(Class, Dialect, Params, Members, Condition),
    (   get_dict(win, Params, true)
    ->  Outcome = win
    ;   Outcome = loss
    ),
    (   get_dict(bonus, Params, Bonus)
    ->  true
    ;   get_dict(scoreChange, Params, Bonus)
    ->  true
    ;   Bonus = 0
    ).

termination_condition('SpriteCounter', _, Params, Members, Condition) =>
    counted_kinds(Params, Members, Kinds),
    Condition = at_most(Kinds, Params.limit).
termination_condition('SpriteCounterMore', _, Params, Members, Condition) =>
    counted_kinds(Params, Members, Kinds),
    Condition = at_least(Kinds, Params.limit).
termination_condition('MultiSpriteCounter', _, Params, Members, Condition) =>
    counted_kinds(Params, Members, Kinds),
    (   get_dict(min, Params, true)
    ->  Condition = at_least(Kinds, Params.limit)
    ;   Condition = exactly(Kinds, Params.limit)
    ).
termination_condition('MultiSpriteCounterSubTypes', _, Params, Members, Condition) =>
    counted_kinds(Params, Members, Kinds),
    Condition = exactly_with_kinds(Kinds, Params.limit, Params.subTypesNum).
termination_condition('Timeout', Dialect, Params, _, Condition),
        has_setting(Dialect, timeout_action, after_limit) =>
    Condition = timeout(Params.limit).
termination_condition('Timeout', _, Params, _, Condition) =>
    Tick is Params.limit - 1,
    Condition = timeout(Tick).

%   Kinds are those that the parameters stype, stype1, stype2 and so on match.
counted_kinds(Params, Members, Kinds) :-
    findall(Kind,
            ( get_dict(Key, Params, KindName),
              sub_atom(Key, 0, _, _, stype),
              get_dict(KindName, Members, KindNames),
              member(Kind, KindNames)
            ),
            Kinds).

%!  test_terminations(+Dialect, +Terminations, +Counts, +Tick, -Outcome, -Bonus, -Numbers) is det.
%
%   Bonus is to be added to the score. Unless Outcome is `none`, Numbers are the
%   numbers of the Terminations that end the game.

test_terminations(Dialect, Terminations, Counts, Tick, Outcome, Bonus, Numbers) :-
    (   has_setting(Dialect, termination_order, loss_first)
    ->  Bonus = 0,
        satisfied_terminations(Terminations, Counts, Tick, Satisfied),
        (   Satisfied == []
        ->  Outcome = none,
            Numbers = []
        ;   min_member(Outcome-_, Satisfied),
            findall(Number, member(Outcome-Number, Satisfied), Numbers)
        )
    ;   first_termination(Terminations, Dialect, Counts, Tick, Outcome, Bonus, Numbers)
    ).

satisfied_terminations([], _, _, []).
satisfied_terminations([termination(Number, Condition, Outcome, _)|Terminations], Counts, Tick,
                       Satisfied) :-
    (   condition_holds(Condition, Counts, Tick)
    ->  Satisfied = [Outcome-Number|Rest]
    ;   Satisfied = Rest
    ),
    satisfied_terminations(Terminations, Counts, Tick, Rest).

%   The first termination that holds ends the game and adds its bonus. In EMPA a
%   Timeout instead adds its bonus whenever it is tested and does not hold.
first_termination([], Dialect, _, Tick, Outcome, 0, []) :-
    (   has_setting(Dialect, last_tick, 2000),
        Tick >= 2000
    ->  Outcome = loss
    ;   Outcome = none
    ).
first_termination([termination(Number, Condition, Result, Payout)|Terminations], Dialect, Counts,
                  Tick, Outcome, Bonus, Numbers) :-
    (   has_setting(Dialect, timeout_pays, every_tick),
        Condition = timeout(_)
    ->  (   condition_holds(Condition, Counts, Tick)
        ->  Outcome = Result, Bonus = 0, Numbers = [Number]
        ;   first_termination(Terminations, Dialect, Counts, Tick, Outcome, Rest, Numbers),
            Bonus is Rest+Payout
        )
    ;   condition_holds(Condition, Counts, Tick)
    ->  Outcome = Result, Bonus = Payout, Numbers = [Number]
    ;   first_termination(Terminations, Dialect, Counts, Tick, Outcome, Bonus, Numbers)
    ).

%!  condition_holds(+Condition, +Counts, +Tick) is semidet.
%
%   Condition holds at the end of Tick, given the Counts of living sprites.

condition_holds(at_most(Kinds, Limit), Counts, _) :-
    total_count(Kinds, Counts, Total),
    Total =< Limit.
condition_holds(at_least(Kinds, Limit), Counts, _) :-
    total_count(Kinds, Counts, Total),
    Total >= Limit.
condition_holds(exactly(Kinds, Limit), Counts, _) :-
    total_count(Kinds, Counts, Total),
    Total =:= Limit.
condition_holds(exactly_with_kinds(Kinds, Limit, KindCount), Counts, Tick) :-
    condition_holds(exactly(Kinds, Limit), Counts, Tick),
    aggregate_all(count, (member(Kind, Kinds), condition_holds(at_least([Kind], 1), Counts, Tick)),
                  KindCount).
condition_holds(timeout(LastTick), _, Tick) :-
    Tick >= LastTick.
