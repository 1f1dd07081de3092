% The avatar can trigger every rule and termination: each is in the forward chain.
% Pouncy & Gershman (2022), Table 1.
bias(attainability, 3).
violated(attainability, Item) :- stated(Item), not attainable(Item), not idle(Item).
