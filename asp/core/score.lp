% The prior of Pouncy & Gershman (2022), Eq. 4, as a cost: each violated bias costs its weight.
% A graded bias costs its weight for each distinct violation.
%
% Input: cost(Bias, C), the weight in thousandths, because clingo has only integers, and graded(Bias).
#defined bias/2.
#defined violated/2.
#defined cost/2.
#defined graded/1.

broken(B) :- violated(B, Why).
:~ broken(B), not graded(B), cost(B, C). [C, B]

penalty(B, Why) :- violated(B, Why), graded(B).
:~ penalty(B, Why), cost(B, C). [C, B, Why]
