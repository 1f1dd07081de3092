:- module(inlining,
          [ inline/1,              % :PredicateIndicator
            record_inline_body/1,  % +Clause
            expand_inline_call/2   % +Goal, -Body
          ]).

/** <module> Inlining of the small predicates that a tick calls for each sprite

    :- inline(is_alive/1).

precedes a definition that has one clause, no cut, and distinct variables as its
arguments. Calls that are compiled later, in a module that imports records.pl,
are replaced by its body. A call costs more than most of these bodies.
*/

:- dynamic declared/2, inline_body/3.
:- meta_predicate inline(:).

%!  inline(:PredicateIndicator) is det.

inline(Module:Name/Arity) :-
    functor(Head, Name, Arity),
    assertz(declared(Head, Module)).

%!  record_inline_body(+Clause) is semidet.
%
%   Fails unless Clause defines a predicate that inline/1 has declared.

record_inline_body((Head :- Source)) :-
    prolog_load_context(module, Module),
    retract(declared(Head, Module)),
    copy_term(Head-Source, HeadCopy-SourceCopy),
    expand_goal(SourceCopy, Body),
    assertz(inline_body(HeadCopy, Module, Body)).

%!  expand_inline_call(+Goal, -Body) is semidet.

expand_inline_call(Goal, Module:Body) :-
    inline_body(Goal, Module, Body),
    prolog_load_context(module, Caller),
    predicate_property(Caller:Goal, implementation_module(Module)).
