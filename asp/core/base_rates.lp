% The base measure's beliefs about games: how common each statement and class is before any bias applies.
% This file may contain only facts. docs/design/posterior.md says how they combine.

% In these dialects every effect is equally likely on every pair, as in Pouncy & Gershman (2022), and the
% rates below do not apply.
uniform_dialect(paper).

% rule_probability(Effect, Patient, Agent, Percent): the probability of the effect on one pair of kinds. A kind
% is the `avatar`, its `projectile`, a `mover` that moves by itself, or `static`. The agent may be the `edge`.
rule_probability(killSprite, avatar, mover, 30).
rule_probability(killSprite, avatar, static, 5).
rule_probability(killSprite, (mover; static), (avatar; projectile), 15).
rule_probability(killSprite, (mover; projectile), (static; edge), 4).
rule_probability(stepBack, (avatar; mover), (static; edge), 15).
rule_probability((bounceForward; collectResource), static, avatar, 5).
rule_probability(killIfOtherHasMore, static, avatar, 10).

% termination_probability(Kind, Outcome, Percent): the probability of the outcome when no sprite of Kind is left.
termination_probability(avatar, loss, 80).

% relative_rate(Name, Percent): the rate of an effect, termination or class, relative to a common one.
% One that is not listed has the rate of `other`.
relative_rate(other, 5).
relative_rate((stepBack; bounceForward; killSprite; killBoth; transformTo; changeResource), 100).
relative_rate((changeScore; reverseDirection), 100).
relative_rate(collectResource, 60).
relative_rate((undoAll; killIfOtherHasMore; killIfHasLess; teleportToExit; wrapAround; turnAround; spawn), 40).
relative_rate((killAll; killIfHasMore; transformToAll; attractGaze; pullWithIt; subtractHealthPoints), 15).
relative_rate(("SpriteCounter"; "SpriteCounterMore"; "MultiSpriteCounter"; "Timeout"), 100).
relative_rate(("Passive"; "Missile"; "RandomNPC"; "Chaser"; "SpawnPoint"; "Flicker"), 100).
relative_rate(("PathAltChaser"; "RandomPathAltChaser"), 2).
relative_rate("MovingAvatar", 100).
relative_rate("OrientedAvatar", 90).
relative_rate("ShootAvatar", 80).
relative_rate("HorizontalAvatar", 45).
relative_rate(("Fleeing"; "Bomber"; "OrientedFlicker"; "FlakAvatar"), 40).

% feature_rate(Feature, Percent): a factor for each occurrence of the feature.
feature_rate(optional_parameter, 40).  % a parameter that could be left at its default
feature_rate(further_kind, 25).        % each kind after the first that a termination counts
feature_rate(unusual_limit, 3).        % a termination's limit that is not a candidate
feature_rate(rising_count, 20).        % a termination that needs a count to rise
feature_rate(further_avatar, 1).       % a rule that creates an avatar without removing one
feature_rate(other_target, 20).        % a class that chases or flees a kind other than the avatar

% parameter_rate(Parameter, Percent): replaces the factor of `optional_parameter`.
parameter_rate((timeToLive; nextExecution; healthPoints), 10).

% The limits of the candidate timeouts, in ticks.
timeout_limit(200; 500; 1000; 2000).
