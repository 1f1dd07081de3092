:- module(task_calls, []).
:- use_module('../engine/handles').
:- use_module(instances).
:- use_module(moves).

/** <module> Entry points for tbrl.tasks. States are small, so they are passed by value. */

%!  load_instance(+Width, +Height, +AvatarAppearance, +Labels, +Groups, -Result) is det.
%
%   Groups has [Colour, Shape, Cells] for each appearance. Result pairs the
%   instance's handle with the category of each appearance.

load_instance(Width, Height, [Colour, Shape], Labels, Groups, Handle-Categories) :-
    findall((C-S)-(X-Y), ( member([C, S, Cells], Groups), member([X, Y], Cells) ), Placements),
    build_instance(Width, Height, Colour-Shape, Labels, Placements, Instance),
    maplist(group_category(Instance), Groups, Categories),
    new_handle(Handle),
    share_term(Handle, Instance).

group_category(Instance, [_, _, [[X, Y]|_]], Category) :-
    cell_slot(Instance, X-Y, Slot),
    instance_object(Instance, Slot, object(_, _, Category)).

%!  simulate_moves(+Handle, +State0, +Directions, -Result) is det.
%
%   Result pairs the state after Directions with the categories of the objects
%   that the avatar collided with.

simulate_moves(Handle, State0, Directions, State-Categories) :-
    trace_moves(Handle, State0, Directions, State, Trace),
    include(atom, Trace, Categories).

%!  visited_cells(+Handle, +State0, +Directions, -Cells) is det.
%
%   Cells are those that the avatar enters or is blocked from entering, in order.

visited_cells(Handle, State0, Directions, Cells) :-
    trace_moves(Handle, State0, Directions, _, Trace),
    exclude(atom, Trace, Cells).

trace_moves(Handle, State0, Directions, State, Trace) :-
    shared_key(Handle, Key),
    shared_term(Key, Instance),
    apply_moves(Directions, Instance, State0, State, Trace, []).
