% The predicates that a bias may read, with the type of each argument. Bias files are type-checked against this
% file, so add each new vocabulary predicate here. docs/bias-reference.md describes them.

% Statements of the theory. A violation reports those that its derivation uses.
states(rule(kind, kind, effect); points(kind, kind, number); line(kind, kind, form); stated(item)).
states(goal(kind, number, outcome); goal_above(kind, number, outcome); timeout(number, outcome)).
states(rule_family(kind, kind, family)).

% Kinds
offers(kind(kind); avatar(kind); present(kind); obstacle(kind); colour(kind, colour); class(kind, class)).
offers(behaves(kind, behaviour); trait(kind, any, kind); dialect(dialect); cue(kind, cue)).

% Chains
offers(forward(item); attainable(item); serves(item, outcome); chain(item, item); idle(item)).

% Effects in general
offers(family(name, family); does(any, any); takes(any, dialect, any, any, any)).

% Tables cover every candidate statement, so their first argument must be bound to a statement of the theory.
table(would(item, property); outcome(item, outcome); counted(item, kind, number)).
table(form(form, effect, name); setting(form, any, value); pays(form, number); acts(form, any)).
table(accepts(form, any, any); names(form, any, kind)).

% The terms of each type. Effects, effect names, families and classes come from asp/vgdl.
term(kind, (eos; time)).
term(outcome, (win; loss)).
term(dialect, (paper; gvgai; empa; colas; py_vgdl)).
term(behaviour, (moves; expires; makes(kind))).
term(cue, (lone; few; several; many; border; clustered; under; covers; appeared; moved; approaches)).
term(property, (removes(kind); makes(kind); moves(kind); gives(kind, kind); needs(kind, kind))).
term(item, (rule(kind, kind, effect); goal(kind, number, outcome); goal_above(kind, number, outcome))).
term(item, (timeout(number, outcome); kind(kind); start; exists(kind); moving(kind); mover(kind))).
term(item, (meeting(kind, kind); holding(kind, kind); dwindling(kind); multiplying(kind))).
term(item, (stacked(kind, kind); converting(kind, kind); destroying(kind); creating(kind))).
term(item, (deposited(kind, kind); sliding(kind, kind); convoy(kind, kind); scattered(kind))).
