% One kind and limit cannot both win and lose the game. Pouncy & Gershman (2022), Table 5.
bias(unique_goals, 4).
violated(unique_goals, (goal(K, L, win), "clashes with", goal(K, L, loss))) :- goal(K, L, win), goal(K, L, loss).
