% The rules in which a kind is the agent have one effect family: if A destroys B, then A does not push or
% transform C. Pouncy & Gershman (2022), Table 1. Rules are grouped by agent, as in the paper's prose and
% questions; its formula groups by patient. Blocking and `nothing` have no family, so they are ignored. The
% avatar is exempt, because it both pushes and collects in the paper's own games.
bias(consistency, 3).
agent_family(A, Family) :- line(_, A, F), form(F, _, Name), family(Name, Family), kind(A), not avatar(A).
violated(consistency, (A, "can both", One, "and", Other)) :-
    agent_family(A, One), agent_family(A, Other), One < Other.
