% The InteractionSet has at least one rule. Pouncy & Gershman (2022), Table 5.
bias(rules_exist, 4).
violated(rules_exist, "no rule") :- not rule(_, _, _).
