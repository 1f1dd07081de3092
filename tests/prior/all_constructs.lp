% Biases that together use every construct that the bulk scorer must evaluate.

bias(counted, 1).
violated(counted, A) :- kind(A), #count { P, E : rule(P, A, E) } > 2.

bias(exactly, "-0.5").
violated(exactly, N) :- N = #count { K : goal(K, _, _) }, N != 2.

bias(summed, "2.25").
violated(summed, negative) :- #sum { V, P, A : points(P, A, V) } < 0.

bias(highest, 1).
violated(highest, limit) :- #max { L : goal(_, L, _) } > 3.

bias(acyclic, 2).
becomes(P, K) :- rule(P, _, transformTo(K)).
becomes(P, K) :- becomes(P, J), becomes(J, K).
violated(acyclic, K) :- becomes(K, K).

bias(threshold, 1).
activated(K) :- avatar(K).
activated(K) :- kind(K), #count { A, E : rule(K, A, E), activated(A) } >= 2.
violated(threshold, K) :- activated(K), not avatar(K).

bias(ordered, 1).
well_founded(K) :- kind(K), well_founded(A) : rule(K, A, _).
violated(ordered, K) :- kind(K), not well_founded(K).

bias(stacked, 1).
violated(stacked, K) :- colour(K, "red"), not violated(ordered, K), not not forward(moving(K)).

bias(own_chain, 1).
violated(own_chain, G) :- stated(G), outcome(G, win), avatar(A), not chain(G, kind(A)).
