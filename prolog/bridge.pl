:- module(bridge, []).
:- set_prolog_flag(optimise, true).
:- set_prolog_gc_thread(false).          % a forked child would lack that thread

% Files in the user's configuration directory would shadow the system's libraries.
:- forall(retract(user:file_search_path(_, app_config(lib))), true).

/** <module> The Prolog side of tbrl/engine/bridge.py

Python sends the text of a goal without its last argument, and receives that
argument as one string. Terms cross in no other form, which is both faster and
safer than converting them one subterm at a time.
*/

%!  serve_request(+Request, -Reply) is det.
%
%   Reply is a tag character followed by text: `j` and JSON, `s` and a string,
%   `e` and an error message, or `m` and the message of a resource error.

serve_request(Request, Reply) :-
    (   catch(evaluate_request(Request, Reply), Error, error_reply(Error, Reply))
    ->  true
    ;   Reply = "ethe goal failed"
    ).

evaluate_request(Request, Reply) :-
    term_to_atom(Goal, Request),
    call(Goal, Result),
    (   string(Result)
    ->  string_concat(s, Result, Reply)
    ;   json(Result, Pieces, []),
        atomics_to_string([j|Pieces], Reply)
    ).

error_reply(Error, Reply) :-
    phrase(prolog:translate_message(Error), Lines),
    with_output_to(string(Text), print_message_lines(current_output, '', Lines)),
    (   subsumes_term(error(resource_error(_), _), Error)
    ->  string_concat(m, Text, Reply)
    ;   string_concat(e, Text, Reply)
    ).

%!  call_stoppable(+CallId, :Goal, -Result) is semidet.
%!  stop_call(+CallId, -Result) is det.
%
%   Another thread can stop Goal by its CallId, even before it starts. Goal's
%   thread must not be reused after that: the signal may still be pending, or
%   may have left an inference limit in force.
%
%   This lets Python keep its SIGINT handler. A handler set by on_signal/3
%   misses a signal that arrives as a goal ends, or during garbage collection,
%   when the system delivers it to a thread that has no engine.

:- dynamic running_thread/1.

call_stoppable(CallId, Goal, Result) :-
    thread_self(Thread),
    setup_call_cleanup(assertz(running_thread(Thread)),
                       once(( get_flag(tbrl_stopped, LastStopped),
                              CallId > LastStopped,
                              call(Goal, Result)
                            )),
                       retractall(running_thread(Thread))).

stop_call(CallId, 0) :-
    set_flag(tbrl_stopped, CallId),
    forall(running_thread(Thread),
           catch(thread_signal(Thread, throw(stopped)), error(existence_error(_, _), _), true)).

%!  consult_strictly(+File, -Problems) is det.
%
%   Load File. Problems are the errors and warnings, which are not printed.

:- dynamic problem/1.

consult_strictly(File, Problems) :-
    HookClause = (user:thread_message_hook(_, Kind, Lines) :- bridge:record_problem(Kind, Lines)),
    Options = [imports([]), if(not_loaded), encoding(utf8), optimise(true)],
    setup_call_cleanup(asserta(HookClause, HookRef), load_files(user:File, Options),
                       erase(HookRef)),
    findall(Problem, retract(problem(Problem)), Problems).

record_problem(Kind, Lines) :-
    memberchk(Kind, [error, warning]),
    with_output_to(string(Text), print_message_lines(current_output, '', Lines)),
    (   source_location(File, Line)
    ->  format(string(Problem), "~w:~d: ~s", [File, Line, Text])
    ;   Problem = Text
    ),
    assertz(problem(Problem)).

%   Lists and the arguments of other compounds, such as pairs, become arrays.
%   Dicts become objects. Every atom becomes a string, even `true`, which may be
%   the name of a kind. '$json'(Text) is already JSON.
json(Term) -->
    (   { number(Term) }
    ->  [Term]
    ;   { is_list(Term) }
    ->  ['['], json_elements(Term), [']']
    ;   { Term = '$json'(Text) }
    ->  [Text]
    ;   { is_dict(Term) }
    ->  { dict_pairs(Term, _, Pairs) },
        ['{'], json_fields(Pairs), ['}']
    ;   { compound(Term) }
    ->  { compound_name_arguments(Term, _, Arguments) },
        json(Arguments)
    ;   json_string(Term)
    ).

json_elements([]) --> [].
json_elements([Term|Terms]) -->
    json(Term),
    ( { Terms == [] } -> [] ; [','], json_elements(Terms) ).

json_fields([]) --> [].
json_fields([Key-Term|Pairs]) -->
    json_string(Key), [':'], json(Term),
    ( { Pairs == [] } -> [] ; [','], json_fields(Pairs) ).

json_string(Text) -->
    (   { split_string(Text, "\"\\", "", [_]) }
    ->  ['"', Text, '"']
    ;   { atom_chars(Text, Characters) },
        ['"'], foldl(json_character, Characters), ['"']
    ).

json_character(Character) -->
    (   { memberchk(Character, ['"', \]) }
    ->  [\, Character]
    ;   [Character]
    ).
