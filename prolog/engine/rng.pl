:- module(rng,
          [ seed_rng_state/2,         % +Seed, -RngState
            stratified_rng_states/2,  % +Count, -RngStates
            sample_bernoulli/3,       % +Probability, +World, -Success
            sample_member/3           % +Items, +World, -Item
          ]).
:- use_module(records).

/** <module> Random number generation

The RNG state is part of the game state, so stepping a stored state always gives the
same result. The generator is Park and Miller's, whose products fit in a machine word.
*/

%!  seed_rng_state(+Seed, -RngState) is det.
%
%   Consecutive seeds give unrelated RNG states (the SplitMix64 finaliser).

seed_rng_state(Seed, RngState) :-
    Mask = 0xffffffffffffffff,
    A is (Seed + 1) * 0x9e3779b97f4a7c15 /\ Mask,
    B is (A xor (A >> 30)) * 0xbf58476d1ce4e5b9 /\ Mask,
    C is (B xor (B >> 27)) * 0x94d049bb133111eb /\ Mask,
    RngState is (C xor (C >> 31)) mod 2147483646 + 1.

%!  stratified_rng_states(+Count, -RngStates) is det.
%
%   The first samples from RngStates are the midpoints of Count equal intervals
%   of the range.

stratified_rng_states(Count, RngStates) :-
    Inverse is powm(48271, 2147483645, 2147483647),
    findall(RngState,
            ( between(1, Count, Stratum),
              RngState is (2*Stratum-1)*2147483647 // (2*Count) * Inverse mod 2147483647
            ),
            RngStates).

%   Fraction is uniform between 0 and 1, both excluded.
:- inline(sample_uniform/2).
sample_uniform(World, Fraction) :-
    world{rng_state:RngState0} :< World,
    RngState is RngState0*48271 mod 2147483647,
    set_fields(world{rng_state:RngState}, World),
    Fraction is RngState / 2147483647.0.

%!  sample_bernoulli(+Probability, +World, -Success) is det.
%
%   Success is `true` with Probability, else `false`. Failing instead would
%   restore the RNG state on backtracking.

sample_bernoulli(Probability, World, Success) :-
    (   Probability >= 1
    ->  Success = true
    ;   sample_uniform(World, Fraction),
        (   Fraction < Probability
        ->  Success = true
        ;   Success = false
        )
    ).

%!  sample_member(+Items, +World, -Item) is semidet.
%
%   Item is sampled uniformly from the list Items. Fails if that is empty.

sample_member([First|Rest], World, Item) :-
    (   Rest == []
    ->  Item = First
    ;   Items =.. [items, First|Rest],
        functor(Items, _, Count),
        sample_uniform(World, Fraction),
        Index is truncate(Fraction*Count) + 1,
        arg(Index, Items, Item)
    ).
