:- module(shell, []).
:- use_module(library(solution_sequences)).
:- use_module(engine).

/** <module> The `prolog` command of tbrl shell

A query runs in the module shell_query, which imports the engine.
*/

:- shell_query:use_module(engine).

%!  run_query(+Text, +Handles, +MaxCount, -Result) is det.
%
%   Result is [ok, Output, Rows] for the first MaxCount solutions of the query
%   Text, or [error, Message, []]. Handles has a [Name, Handle] for each of the
%   variables Rules and State that is to be bound.

run_query(Text, Handles, MaxCount, Result) :-
    catch(( call_without_input(with_output_to(string(Output),
                                              collect_rows(Text, Handles, MaxCount, Rows))),
            Result = [ok, Output, Rows]
          ),
          Error,
          error_result(Error, Result)).

%   Standard input belongs to the shell's prompt, and a query that blocked on it
%   could not be interrupted.
call_without_input(Goal) :-
    setup_call_cleanup(open_string("", Empty),
                       ( set_stream(Empty, alias(user_input)), set_input(Empty), once(Goal) ),
                       close(Empty)).

collect_rows(Text, Handles, MaxCount, Rows) :-
    term_string(Goal, Text, [variable_names(Bindings)]),
    maplist(bind_handle(Bindings), Handles),
    include(is_shown, Bindings, Shown),
    findall(Row, ( limit(MaxCount, shell_query:Goal), maplist(binding_text, Shown, Row) ), Rows).

bind_handle(Bindings, [Name, Handle]) :-
    (   memberchk(Name=Value, Bindings)
    ->  resolve_handle(Name, Handle, Value)
    ;   true
    ).

resolve_handle('Rules', Handle, Rules) :- rules_of(Handle, Rules).
resolve_handle('State', Handle, State) :- state_of(Handle, State).

is_shown(Name=Value) :-
    var(Value),
    \+ sub_atom(Name, 0, _, _, '_').

binding_text(Name=Value, Text) :-
    format(string(Text), "~w = ~W", [Name, Value, [quoted(true), max_depth(30)]]).

error_result(Error, [error, Message, []]) :-
    (   Error = error(existence_error(procedure, _:Name/Arity), _)
    ->  format(string(Message), "nothing defines ~q/~w", [Name, Arity])
    ;   Error = error(syntax_error(Reason), _)
    ->  format(string(Message), "syntax error: ~w", [Reason])
    ;   bridge:error_reply(Error, Reply),
        string_concat(e, Message, Reply)
    ).
