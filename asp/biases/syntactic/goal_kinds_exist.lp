% The SpriteSet declares every kind that a termination counts. Pouncy & Gershman (2022), Table 5.
bias(goal_kinds_exist, 4).
violated(goal_kinds_exist, (K, "is undeclared in", G)) :- stated(G), counted(G, K, _), not kind(K).
