% The TerminationSet has at least one termination. Pouncy & Gershman (2022), Table 5.
bias(goals_exist, 4).
has_any_termination :- stated(G), outcome(G, _).
violated(goals_exist, "no goal") :- not has_any_termination.
