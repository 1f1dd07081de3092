% What the agent needs to know, beyond the other tables, to learn an effect or a class from states.

% default_class(Role, Class): the class of a kind that has shown no other behaviour.
default_class(static, "Passive").
default_class(avatar, "MovingAvatar").
default_class(resource, "Resource").

% estimated_from(Parameter, Property, Statistic): in a class with Property, the candidate values of Parameter
% come from Statistic. The first row that applies counts, and a statistic sets only one parameter of a class.
% tbrl/inference/factors/class_statistics.py defines the statistics.
estimated_from(speed, (moves; avatar; oriented), speed).
estimated_from(spawnCooldown, makes, spawn_period).
estimated_from(cooldown, (moves; oriented), move_interval).
estimated_from(cooldown, makes, spawn_period).
estimated_from(orientation, oriented, first_direction).
estimated_from(cons, random, turn_period).
estimated_from((stype; spawnBehind), makes, children).
estimated_from((stypes; stypeMissile), makes, all_children).
estimated_from((stype; stype1), random, target).
estimated_from(maxDistance, random, target_range).
estimated_from(randomTarget, random, target_choice).
estimated_from(epsilon, random, noise_rate).
estimated_from((prob; spreadprob), makes, spawn_rate).
estimated_from(total, makes, spawn_total).
estimated_from(limit, expires, lifetime).
estimated_from(timeToLive, any, lifetime).
estimated_from(singleton, any, uniqueness).
estimated_from(ammo, avatar, ammunition).
estimated_from(rotateInPlace, oriented, rotation).

% option_estimated_from(Option, Statistic): the same for an option of the game.
option_estimated_from((square_size; block_size), cell_size).
option_estimated_from(obs, obstacles).

% depends_on(Effect, Who, Class, Parameter): the effect reads a parameter of the class of its patient or agent.
% Class is one that has the parameter, or `any`.
depends_on(teleportToExit, agent, "Portal", stype).
depends_on(conveySprite, agent, "Conveyor", orientation).
depends_on((attractGaze; align), agent, any, orientation).
depends_on((collectResource; collectResourceIfHeld), patient, "Resource", value).
depends_on(subtractHealthPoints, patient, any, healthPoints).

% changes_health(Effect, Parameter, Direction): each firing changes the patient's health by Parameter.
changes_health(subtractHealthPoints, value, down).
changes_health((addHealthPoints; addHealthPointsToMax), value, up).

% parameter_role(Parameter, Role)
parameter_role(scoreChange, score).         % of a rule: the points that it pays
parameter_role(value, amount).              % of a rule that gives a resource: how much
parameter_role(repeat, repetitions).        % of a rule: how many times it is applied in a tick
parameter_role(limit, capacity).            % of a resource, or of a rule that gives one: the most that can be held
parameter_role(timeToLive, lifetime).       % of any class: the ticks after which a sprite expires
parameter_role(spawnorientation, aim).      % of a class: the direction of what it spawns
parameter_role((bonus; scoreChange), payout).  % of a termination: the points that it pays

% elementary(Effect): its properties and numbers are all that it does, so rules that agree in those are equivalent.
elementary(killSprite; killBoth; collectResource; changeResource).

% symmetric(Effect): exchanging its patient and agent gives an equivalent rule.
symmetric(undoAll; changeScore).

% ignores_order(Dialect): the order of a theory's rules has no effect.
ignores_order(paper).

% fixed_edge(Dialect): the edge of a level always blocks, and no rule can name it.
fixed_edge(paper).
