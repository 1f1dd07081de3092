:- module(handles,
          [ new_handle/1,   % -Handle
            share_term/2,   % +Handle, +Term
            shared_key/2,   % +Handle, -Key
            shared_term/2,  % +Key, -Term
            keep_state/2,   % +State, -Handle
            state_of/2,     % +Handle, -State
            release/1,      % +Handle
            handles/1       % -Count
          ]).

/** <module> Terms that outlive a query

All are stored in one trie, off the stacks, where every thread can read them and
the garbage collector does not scan them. A lookup copies the term, which is
cheap for states. Rules and levels are large and read often, so each thread also
caches them in global variables, which are read without copying. The variables
are reused as slots, because deleting one does not free its name.
*/

:- dynamic handle_trie/1, free_slot/1.
:- initialization((trie_new(Trie), assertz(handle_trie(Trie)))).

%!  new_handle(-Handle) is det.
%
%   Handles are never reused.

new_handle(Handle) :-
    get_flag(tbrl_handle, Last),
    Handle is Last+1,
    set_flag(tbrl_handle, Handle).

%!  share_term(+Handle, +Term) is det.
%!  shared_key(+Handle, -Key) is det.
%!  shared_term(+Key, -Term) is det.
%
%   Store Term under Handle, and read it by Key without copying.

share_term(Handle, Term) :-
    (   retract(free_slot(Slot))
    ->  true
    ;   atom_concat(tbrl_, Handle, Slot)
    ),
    handle_trie(Trie),
    trie_insert(Trie, Handle, key(Slot, Handle)),
    trie_insert(Trie, Slot, Handle-Term).

shared_key(Handle, Key) :-
    lookup_term(Handle, Key).

shared_term(key(Slot, Handle), Term) :-
    (   nb_current(Slot, Handle-Cached)
    ->  Term = Cached
    ;   lookup_term(Slot, Handle-Copy)
    ->  nb_setval(Slot, Handle-Copy),
        nb_getval(Slot, _-Term)
    ;   existence_error(handle, Handle)
    ).

lookup_term(Key, Term) :-
    handle_trie(Trie),
    (   trie_lookup(Trie, Key, Found)
    ->  Term = Found
    ;   existence_error(handle, Key)
    ).

%!  keep_state(+State, -Handle) is det.

keep_state(State, Handle) :-
    new_handle(Handle),
    handle_trie(Trie),
    trie_insert(Trie, Handle, State).

%!  state_of(+Handle, -State) is det.

state_of(Handle, State) :-
    lookup_term(Handle, State).

%!  release(+Handle) is det.

release(Handle) :-
    handle_trie(Trie),
    (   trie_delete(Trie, Handle, Value),
        Value = key(Slot, _)
    ->  trie_delete(Trie, Slot, _),
        nb_setval(Slot, free),
        asserta(free_slot(Slot))
    ;   true
    ).

%!  handles(-Count) is det.
%
%   The trie has Count entries: one per state, and two per rules term or level.

handles(Count) :-
    handle_trie(Trie),
    trie_property(Trie, value_count(Count)).
