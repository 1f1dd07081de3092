% goal_relevance(P, A, Level) biases the planner's rollouts. Level is 1 if a rule on the pair is in the reverse
% chain of a win, and 2 if the rule removes a kind that a win counts.

goal_relevance(P, A, 1) :- reverse(win, rule(P, A, _)).
goal_relevance(P, A, 2) :- rule(P, A, E), would(rule(P, A, E), removes(K)), has_termination(K, win).

% A termination with the outcome O counts K, with any limit.
has_termination(K, O) :- goal(K, _, O).

#show goal_relevance/3.
