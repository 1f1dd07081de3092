% The output of `tbrl chains`, `why` and `whynot`: the links of forward.lp and reverse.lp, with text templates.

reads(chain).
has_candidate_rule(meeting(P, A)) :- candidate(P, A, _).
lacks_candidate_rule(meeting(P, A)) :- available(meeting(P, A)), not has_candidate_rule(meeting(P, A)).
superseded(dwindling(K)) :- in_sum(K), not reverse_link(_, dwindling(K), _).

#show forward_link(From, Also, To, Why) :
    forward_link(From, Also, To, Why), available(To), not lacks_candidate_rule(To).
#show forward(Item) : forward(Item), not lacks_candidate_rule(Item).
#show unavailable(To) : reverse_link(_, To, _), not available(To).
#show reverse_link(From, To, Why) : reverse_link(From, To, Why), not superseded(From).
#show chain/2.
#show source/2.
#show elided_step/2.
#show text_template/3.

% A printed tree omits these steps, because the reason of the next link repeats them.
elided_step(forward, (exists; meeting; dwindling; destroying; converting)).
elided_step(reverse, (dwindling; multiplying; mover; destroying; creating; converting)).

% text_template(Use, Name, Text). In the text of a step, {0} and {1} are the step's arguments.
text_template(can, kind, "{0}").
text_template(can, exists, "{0} can exist").
text_template(can, (moving; mover), "{0} can move").
text_template(can, meeting, "{0} and {1} can meet").
text_template(can, holding, "{0} can hold {1}").
text_template(can, (dwindling; destroying), "{0} can be removed").
text_template(can, (multiplying; creating), "{0} can be made").
text_template(can, converting, "{0} can turn into {1}").
text_template(can, stacked, "{0} and {1} can share a cell").
text_template(can, deposited, "{0} can be made where a sprite moves onto {1}").
text_template(can, sliding, "{0} can be pushed from a cell that has {1}").
text_template(can, convoy, "{0} and {1} can be pushed together").
text_template(can, scattered, "{0} can be made on any kind").

text_template(cannot, exists, "{0} cannot exist, as no level places it").
text_template(cannot, moving, "{0} cannot move").
text_template(cannot, meeting, "{0} and {1} cannot meet").
text_template(cannot, holding, "{0} cannot hold {1}").
text_template(cannot, dwindling, "{0} cannot be removed").
text_template(cannot, multiplying, "{0} cannot be made").
text_template(cannot, destroying, "{0} cannot be removed, other than by transforming it").
text_template(cannot, creating, "{0} cannot be made, other than from another kind").
text_template(cannot, converting, "{0} cannot turn into {1}").
text_template(cannot, stacked, "{0} and {1} cannot share a cell").
text_template(cannot, deposited, "{0} cannot be made where a sprite moves onto {1}").
text_template(cannot, sliding, "{0} cannot be pushed from a cell that has {1}").
text_template(cannot, convoy, "{0} and {1} cannot be pushed together").
text_template(cannot, scattered, "{0} cannot be made by two kinds that are pushed together").

% The missing premise of a step that has no incoming link.
text_template(unreached, moving, "no rule moves {0}").
text_template(unreached, meeting, "{0} and {1} are never on the board together").
text_template(unreached, holding, "no rule gives {1} to {0}").
text_template(unreached, dwindling, "no rule removes {0}").
text_template(unreached, multiplying, "no rule makes {0}").
text_template(unreached, destroying, "no rule removes {0}, other than by transforming it").
text_template(unreached, creating, "no rule makes {0}, other than from another kind").

text_template(unneeded, kind, "no rule names {0}").
text_template(unneeded, mover, "{0} cannot move").
text_template(unneeded, dwindling, "no goal counts {0}").
text_template(unneeded, (multiplying; creating), "no goal counts {0} upwards").
text_template(unneeded, destroying, "no goal counts {0} downwards").
text_template(unneeded, converting, "turning {0} into {1} brings no goal closer").

text_template(idle, kind, "no goal depends on {0}").
text_template(idle, mover, "no goal depends on what {0} meets").
text_template(idle, multiplying, "no goal depends on making {0}").

% The reason for each link. Here {0} and {1} are the arguments of the link's origin.
text_template(forward_link, present, "a level can place it").
text_template(forward_link, steered, "the player steers it").
text_template(forward_link, self_propelled, "it moves by itself").
text_template(forward_link, expires, "it expires").
text_template(forward_link, spawns, "{0} spawns it").
text_template(forward_link, carries, "{0} spawns it on the move").
text_template(forward_link, made, "it can be made").
text_template(forward_link, brought, "{0} can be brought there").
text_template(forward_link, appears, "{0} can be made there").
text_template(forward_link, placed, "a level can place them together").
text_template(forward_link, converted_on, "the rule makes one on the other").
text_template(forward_link, replaced_in_stack, "{1} replaces {0} in its cell").
text_template(forward_link, deposited_on_stack, "{0} is made on {1}").
text_template(forward_link, scattered_on, "{0} is made where two pushed sprites arrive").
text_template(forward_link, overlaps, "the rule lets them overlap").
text_template(forward_link, arrives, "a new sprite collides with all in its cell").
text_template(forward_link, pushed, "{0} can be pushed").
text_template(forward_link, converts, "the rule transforms it").
text_template(forward_link, timed, "a timer fires").
text_template(forward_link, fires, "{0} and {1} can meet").
text_template(forward_link, removes, "the rule removes it").
text_template(forward_link, makes, "the rule makes it").
text_template(forward_link, moves, "the rule moves it").
text_template(forward_link, gives, "the rule gives it").
text_template(forward_link, inherits, "it keeps what {0} held").
text_template(forward_link, triggers, "the count of {0} can change").
text_template(forward_link, waits, "time passes").

text_template(reverse_link, counts, "the goal counts it").
text_template(reverse_link, removes, "removes {0}").
text_template(reverse_link, expires, "expires").
text_template(reverse_link, makes, "makes {0}").
text_template(reverse_link, converts, "turns {0} into {1}").
text_template(reverse_link, spawns, "spawns {0}").
text_template(reverse_link, made, "it is needed").
text_template(reverse_link, collects, "collects {0}").
text_template(reverse_link, refers, "the class of {0} names it").
text_template(reverse_link, moves, "what it meets matters").
text_template(reverse_link, meets, "{0} can move into this").
