:- module(records, [goal_expansion/2, term_expansion/2]).
:- use_module(dialect_settings).
:- reexport(inlining, [inline/1]).
:- use_module(inlining, [record_inline_body/1, expand_inline_call/2]).

/** <module> The engine's records, and the notation for their fields

A record is a plain compound term, written like a dict and compiled to
unification and setarg/3:

  | `sprite{x:X, y:Y} :< S`         | reads fields                            |
  | `set_fields(sprite{x:X}, S)`    | overwrites fields, until backtracking   |
  | `push_field(world{log:E}, W)`   | prepends E to the list in that field    |
  | `new_record(sprite{...}, S)`    | builds a record from all of its fields  |
  | `put_fields(state{...}, S0, S)` | S is S0 with some fields replaced       |

has_setting(Dialect, Name, Value) is compiled too, to comparisons of Dialect with
the dialects that have Value in the row Name of engine/dialect_settings.pl.
Importing this module also enables engine/inlining.pl.
*/

%!  record(?Name, ?Fields) is nondet.

record(sprite,
       [ id,                % increases in order of creation
         kind,              % the name of its kind
         x, y,              % in pixels
         last_x, last_y,    % the position before its latest update
         status,            % alive, killed, removed, or dead_avatar in GVGAI
         active_tick,       % `inactive`, or the last tick in which it was marked active
         orientation,       % a unit vector DX/DY, or 0/0 for none
         oriented,          % true or false
         speed,             % a number, or `default` for the speed of its kind
         cooldown_start,    % the tick from which its cooldown is counted
         first_tick,        % the tick of its first update
         inventory,         % ordered Resource-Count pairs, without zero counts
         health,
         class_state        % state that is specific to its class, or `none`
       ]).
record(kind,
       [ name, params,
         properties,        % the properties of its class in asp/vgdl/classes.lp
         descendants,       % the descendant kinds that can have sprites
         rank,              % its index in the order of declaration
         update_order,      % its sort key in the order of updates
         behaviour,         % selects the clause of classes:update_sprite/5
         lifetime,          % the number of the update that removes a sprite, or `none`
         oriented, orientation, rotates_in_place, speed, cooldown, health,
         singletons,        % for each singleton that includes it, the kinds included
         pair_roles,        % dict: other kind -> its roles in the rules between the two
         edge_rules
       ]).
record(rule,
       [ number,            % its index in the theory, from 0
         priority,          % its index in the dialect's schedule; the lowest runs first
         patient, agent,    % the kind names as declared in the rule
         effect, params, score
       ]).
record(rules,
       [ id, dialect, options,
         kinds,             % dict: name -> kind record
         members,           % dict: name -> the kinds that the name matches
         schedule,          % the pair rules and edge rules, by priority
         timed_rules,       % the rules on TIME
         terminations
       ]).
record(level,
       [ width, height,     % in cells
         cell_size,         % in pixels
         cell_count,
         capacity,          % no sprite is created if its kind already has this many
         passable,          % bitset of the cells that path chasers may cross
         grid,              % argument I lists the initial sprites of cell I
         initial_sprites,   % dict: kind -> its initial sprites
         initial_overlaps   % (Kind-Kind)-Cells for the kinds that overlap initially
       ]).
record(state,
       [ level_key,         % the key under which the level is shared
         rules_id,          % the id of the rules that determined the active set
         tick, rng_state, score, outcome, next_id,
         avatar_id,         % the id of the sprite that receives the actions
         counts,            % dict: kind -> number of sprites
         active,            % the active sprites, in update order
         overlay,           % dict: cell -> its inactive sprites, for the modified cells
         timers
       ]).
record(world,               % the mutable form of a state during a tick
       [ dialect, kinds, level, rules, overlay, tick, active,
         first_new_id,      % sprites with this id or higher were created in this tick
         rng_state, score, next_id, avatar_id, counts, timers,
         activated,         % sprites created or activated in this tick
         dirty,             % created or moved sprites that await collision detection
         overlay_edits,     % the input of spatial_grid:edit_overlay/4 after the tick
         killed_kinds,      % the kind of each sprite killed in this tick
         collision_budget,  % how many more collisions this tick may process
         tick_facts,        % terms that effects record until the end of the tick
         log_scope,         % `off`, `all`, or kinds(Names) for only the collisions of those kinds
         log                % the events so far, latest first
       ]).

goal_expansion(Fields :< Record, Record = Term) :-
    record_pattern(Fields, Term).
goal_expansion(new_record(Fields, Record), Record = Term) :-
    record_pattern(Fields, Term),
    dict_pairs(Fields, Name, Pairs),
    functor(Term, _, Arity),
    (   length(Pairs, Arity)
    ->  true
    ;   domain_error(all_fields_of(Name), Fields)
    ).
goal_expansion(put_fields(Fields, Record0, Record), (Record0 = Term0, Record = Term)) :-
    field_slots(Fields, Name, Arity, Slots),
    numlist(1, Arity, Indices),
    maplist(replace_slot(Slots), Indices, Args0, Args),
    Term0 =.. [Name|Args0],
    Term =.. [Name|Args].
goal_expansion(set_fields(Fields, Record), Goal) :-
    field_slots(Fields, _, _, Slots),
    maplist(slot_assignment(Record), Slots, Goals),
    comma_list(Goal, Goals).
goal_expansion(push_field(Fields, Record), (Record = Term, setarg(Index, Record, [Item|Items]))) :-
    field_slots(Fields, Name, Arity, [Index-Item]),
    functor(Term, Name, Arity),
    arg(Index, Term, Items).
goal_expansion(has_setting(Dialect, Name, Value), Goal) :-
    findall(Match, dialect_setting(Match, Name, Value), Matches),
    (   Matches == []
    ->  existence_error(setting, Name=Value)
    ;   membership_test(Matches, Dialect, Goal)
    ).
goal_expansion(Goal, Body) :-
    expand_inline_call(Goal, Body).

term_expansion(Clause, Clause) :-
    record_inline_body(Clause).

membership_test([Last], Dialect, Goal) =>
    Goal = (Dialect == Last).
membership_test([Match|Matches], Dialect, Goal) =>
    Goal = (Dialect == Match -> true ; Rest),
    membership_test(Matches, Dialect, Rest).

record_pattern(Fields, Term) :-
    field_slots(Fields, Name, Arity, Slots),
    functor(Term, Name, Arity),
    maplist(bind_slot(Term), Slots).

%   Slots pairs the argument number of each field with its value.
field_slots(Fields, Name, Arity, Slots) :-
    is_dict(Fields, Name),
    atom(Name),
    record(Name, FieldNames),
    length(FieldNames, Arity),
    dict_pairs(Fields, _, Pairs),
    maplist(field_slot(Name, FieldNames), Pairs, Slots).

field_slot(Record, FieldNames, Field-Value, Index-Value) :-
    (   nth1(Index, FieldNames, Field)
    ->  true
    ;   existence_error(field, Record:Field)
    ).

bind_slot(Term, Index-Value) :-
    arg(Index, Term, Value).

replace_slot(Slots, Index, Old, New) :-
    (   memberchk(Index-New, Slots)
    ->  true
    ;   New = Old
    ).

slot_assignment(Record, Index-Value, setarg(Index, Record, Value)).
