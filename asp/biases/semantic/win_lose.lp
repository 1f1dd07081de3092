% A game has at least one winning and one losing termination. Pouncy & Gershman (2022), Table 1.
bias(win_lose, 3).
can_end(O) :- stated(G), outcome(G, O).
violated(win_lose, "no way to win") :- not can_end(win).
violated(win_lose, "no way to lose") :- not can_end(loss).
