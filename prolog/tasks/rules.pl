:- module(task_rules, [outcome/2]).    % +Action, -Outcome
:- use_module(categories).

/** <module> The dynamics of the four tasks: action, preconditions ---> outcome

Pouncy, Tsividis & Gershman (2021), sections 3.4 and 4. The only action is
touch(Target, Inventory): the avatar moves into the object Target while it holds
Inventory, which is an object or `nothing`. If no rule applies, Target blocks
the avatar, as a wall or a locked door does.
*/

:- op(1150, xfx, --->).

term_expansion((Action, Preconditions ---> Outcome), (outcome(Action, Outcome) :- Preconditions)).

%!  outcome(+Action, -Outcome) is semidet.
%
%   Outcome is the list of changes that Action makes. moves.pl applies them.

touch(Target, _), is_treasure(Target)
    ---> [remove(Target), enter, score(3)].

touch(Target, _), is_trap(Target)
    ---> [remove(Target), enter, score(-2)].

touch(Target, _), is_exit(Target)
    ---> [remove(Target), enter, finish].

touch(Target, nothing), is_portable(Target)
    ---> [remove(Target), hold(Target), enter].

touch(Target, Inventory), is_portable(Target), is_portable(Inventory)
    ---> [replace(Target, Inventory), hold(Target)].

% The example rule of section 3.4.
touch(Target, Inventory), is_door(Target), is_key(Inventory), matches(Target, Inventory)
    ---> [remove(Target), hold(nothing), enter].

touch(Target, _), is_sender(Target)
    ---> [teleport(Receiver, (is_receiver(Receiver), matches(Target, Receiver)))].

touch(Target, _), is_receiver(Target)
    ---> [enter].

touch(Target, _), is_belt(Target), has_path(Target, Path)
    ---> [enter, carry(Path)].
