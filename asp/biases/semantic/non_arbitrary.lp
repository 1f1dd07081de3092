% Every counting termination has the limit 0. Pouncy & Gershman (2022), Table 1.
bias(non_arbitrary, 3).
violated(non_arbitrary, G) :- stated(G), counted(G, _, Limit), Limit != 0.
