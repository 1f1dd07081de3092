% A theory as a choice among the options of options.lp, at the lowest cost.
%
% Input: alternative(Choice, N) says that the theory has exactly one option of each Choice, and optional(N) that it
% may have option N. option_cost(N, C) is the negative log of its base odds times its likelihood, in thousandths.
#defined alternative/2.
#defined optional/1.
#defined option_cost/2.

1 { selected(Choice, N) : alternative(Choice, N) } 1 :- alternative(Choice, _).
chosen(N) :- selected(_, N).
{ chosen(N) } :- optional(N).

:~ chosen(N), option_cost(N, C). [C, option(N)]

#show chosen/1.
#show broken/1.
