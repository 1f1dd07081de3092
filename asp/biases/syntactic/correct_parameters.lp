% A rule has every parameter that its effect requires, and none that the effect does not accept.
% Pouncy & Gershman (2022), Table 5.
bias(correct_parameters, 4).
violated(correct_parameters, (rule(P, A, E), "lacks", Parameter)) :-
    line(P, A, F), form(F, E, Name),
    dialect(D), takes(Name, D, Parameter, _, required), not setting(F, Parameter, _).
violated(correct_parameters, (rule(P, A, E), "cannot take", Parameter)) :-
    line(P, A, F), form(F, E, _), setting(F, Parameter, _), not accepts(F, Parameter, _).
