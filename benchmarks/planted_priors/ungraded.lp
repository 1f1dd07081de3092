% Three biases that each cost their weight once.
bias(no_transformation, "2.5").
violated(no_transformation, (P, A)) :- rule(P, A, transformTo(_)).

bias(no_self_rule, 2).
violated(no_self_rule, K) :- rule(K, K, _).

bias(avatar_never_wins_by_dying, 3).
violated(avatar_never_wins_by_dying, K) :- avatar(K), goal(K, _, win).
