% A rule that adds points is in the reverse chain of a win, and one that subtracts points is in that of a loss.
% Pouncy & Gershman (2022), Table 1, with the negative scores of sections 2.5 and 5.
bias(informativeness, 3).
signalled_outcome(rule(P, A, E), win) :- line(P, A, F), form(F, E, _), pays(F, V), V > 0.
signalled_outcome(rule(P, A, E), loss) :- line(P, A, F), form(F, E, _), pays(F, V), V < 0.
violated(informativeness, Rule) :- signalled_outcome(Rule, O), not serves(Rule, O).
