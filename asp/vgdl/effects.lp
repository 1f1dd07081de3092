% The parameters and properties of each effect. Validation, the hypothesis space and the causal chains
% all read this table.
%
% effect(Effect, Dialect)                            the dialect has the effect
% takes(Effect, Dialect, Parameter, Type, Default)   Default is a value, `required` or `optional`
% spelt(Effect, Dialect, Parameter, Spelling)        the dialect prints the parameter under another name
% family(Effect, Family)                             the consistency bias treats effects of one family as equal
% every_rule_takes(Dialect, Parameter, Type, Default), timed_rule_takes(...)   parameters of every effect
% does(Effect, What), does_if(Effect, Flag, What)    always, or when the parameter Flag is given and is not false
% does_in(Effect, Dialect, What), does_not_in(...)   a dialect's additions to does/2, and its exceptions
% alias(Dialect, Alias, Effect)                      the dialect reads Alias as Effect
% replaces(Effect, Who, By)                          each sprite of By that it makes takes the position of one of Who
%
% What is one of the following, where Who is `patient`, `agent` or a parameter that names kinds:
%   removes(Who)  makes(Who)  moves(Who)  blocks(Who)  alters(Who)
%   gives(Holder, Who)                 Holder's count of the resource Who changes
%   needs(Holder, Who, at_least)       applies only if Holder has at least (or at_most) `limit` of Who
%   else_blocks(Who)                   when the `needs` condition is false the rule still fires, and only blocks Who
%   measures(Parameter)                the threshold is this parameter, not `limit`
%   pays(Parameter)                    adds the parameter's value to the score
%   picks(Parameter)                   it makes a random descendant of that kind
%   delays(Parameter)                  applies the effect that the parameter names later, with its parameters
%
% A Type is kind, kinds (a comma list), effect, boolean, direction, integer, count (an integer from 0) or number.

every_rule_takes((gvgai; empa; colas; py_vgdl), scoreChange, integer, 0).
every_rule_takes(gvgai, repeat, count, 1).
timed_rule_takes(gvgai, (timer; nextExecution), integer, optional).
timed_rule_takes(gvgai, repeating, boolean, false).

% Overlapping, blocking and pushing

effect(nothing, (paper; empa)).

effect(stepBack, (paper; gvgai; empa; colas; py_vgdl)).
takes(stepBack, gvgai, pixelPerfect, boolean, false).
does(stepBack, blocks(patient)).
does_in(stepBack, colas, blocks(agent)).  % if the patient has not moved

effect(stepBackIfHasLess, colas).
takes(stepBackIfHasLess, colas, resource, kind, required).
takes(stepBackIfHasLess, colas, limit, integer, 1).
takes(stepBackIfHasLess, colas, exhaustStype, kind, optional).
family(stepBackIfHasLess, destroy).
does(stepBackIfHasLess, (removes(agent); needs(patient, resource, at_least); else_blocks(patient))).
does_if(stepBackIfHasLess, exhaustStype, makes(exhaustStype)).
replaces(stepBackIfHasLess, agent, exhaustStype).

effect(undoAll, (gvgai; empa; colas; py_vgdl)).
takes(undoAll, gvgai, notStype, kinds, optional).
does(undoAll, blocks(patient)).

effect(bounceForward, (paper; gvgai; empa; colas; py_vgdl)).
family(bounceForward, push).
does(bounceForward, moves(patient)).
does_in(bounceForward, colas, moves(agent)).  % if the agent has not moved

% Destroying

effect(killSprite, (paper; gvgai; empa; colas; py_vgdl)).
family(killSprite, destroy).
does(killSprite, removes(patient)).

effect(killBoth, (paper; gvgai; py_vgdl)).
family(killBoth, destroy).
does(killBoth, removes(patient; agent)).

effect(killWithScoreChange, paper).
takes(killWithScoreChange, paper, value, integer, required).
family(killWithScoreChange, destroy).
does(killWithScoreChange, (removes(patient); pays(value))).

effect(killAll, (paper; gvgai)).
takes(killAll, (paper; gvgai), stype, kind, required).
family(killAll, destroy).
does(killAll, removes(stype)).

effect(killIfFromAbove, (gvgai; empa; colas; py_vgdl)).
effect((killIfFrontal; killIfNotFrontal), gvgai).
family((killIfFromAbove; killIfFrontal; killIfNotFrontal), destroy).
does((killIfFromAbove; killIfFrontal; killIfNotFrontal), removes(patient)).

% Transforming

effect(transformTo, (paper; gvgai; empa; colas; py_vgdl)).
takes(transformTo, (paper; gvgai; empa; colas; py_vgdl), stype, kind, required).
takes(transformTo, gvgai, (killSecond; forceOrientation), boolean, false).
family(transformTo, transform).
does(transformTo, (removes(patient); makes(stype))).
does_if(transformTo, killSecond, removes(agent)).
replaces(transformTo, patient, stype).

effect(transformIfCount, gvgai).
takes(transformIfCount, gvgai, (stype; stypeCount), kind, required).
takes(transformIfCount, gvgai, geq, integer, 0).
takes(transformIfCount, gvgai, leq, integer, 10000).
takes(transformIfCount, gvgai, (killSecond; forceOrientation), boolean, false).
family(transformIfCount, transform).
does(transformIfCount, (removes(patient); makes(stype))).
does_if(transformIfCount, killSecond, removes(agent)).
replaces(transformIfCount, patient, stype).

effect(transformToRandomChild, gvgai).
takes(transformToRandomChild, gvgai, stype, kind, required).
takes(transformToRandomChild, gvgai, (killSecond; forceOrientation), boolean, false).
family(transformToRandomChild, transform).
does(transformToRandomChild, (removes(patient); makes(stype); picks(stype))).
does_if(transformToRandomChild, killSecond, removes(agent)).
replaces(transformToRandomChild, patient, stype).

effect(transformToAll, gvgai).
takes(transformToAll, gvgai, (stype; stypeTo), kind, required).
takes(transformToAll, gvgai, (killSecond; forceOrientation), boolean, false).
family(transformToAll, transform).
does(transformToAll, (removes(stype); makes(stypeTo))).
does_if(transformToAll, killSecond, removes(agent)).
replaces(transformToAll, stype, stypeTo).

effect(transformToSingleton, gvgai).
takes(transformToSingleton, gvgai, (stype; stype_other), kind, required).
takes(transformToSingleton, gvgai, takeOrientation, boolean, false).
family(transformToSingleton, transform).
does(transformToSingleton, (removes(patient); makes(stype; stype_other))).
replaces(transformToSingleton, patient, stype).
replaces(transformToSingleton, stype, stype_other).

% Resources

effect(collectResource, (paper; gvgai; empa; colas; py_vgdl)).
takes(collectResource, paper, (value; limit), integer, required).
takes(collectResource, gvgai, killResource, boolean, true).
family(collectResource, destroy).
does(collectResource, (removes(patient); gives(agent, patient))).
does_not_in(collectResource, (colas; py_vgdl), removes(patient)).

effect((addResource; removeResource), (colas; py_vgdl)).
takes((addResource; removeResource), (colas; py_vgdl), resource, kind, required).
takes(addResource, (colas; py_vgdl), value, integer, 1).
takes(removeResource, (colas; py_vgdl), value, integer, -1).
family((addResource; removeResource), destroy).
does((addResource; removeResource), (removes(patient); gives(agent, resource))).

effect(collectResourceIfHeld, gvgai).
takes(collectResourceIfHeld, gvgai, heldResource, kind, required).
takes(collectResourceIfHeld, gvgai, value, integer, 1).
takes(collectResourceIfHeld, gvgai, killResource, boolean, true).
family(collectResourceIfHeld, destroy).
does(collectResourceIfHeld, (removes(patient); gives(agent, patient); needs(agent, heldResource, at_least))).
does(collectResourceIfHeld, measures(value)).

effect(changeResource, (gvgai; empa; colas; py_vgdl)).
takes(changeResource, (gvgai; empa; colas; py_vgdl), resource, kind, required).
takes(changeResource, (gvgai; empa; colas; py_vgdl), value, integer, 1).
takes(changeResource, gvgai, killResource, boolean, false).
family(changeResource, collect).
does(changeResource, gives(patient, resource)).
does_if(changeResource, killResource, removes(agent)).

effect(killIfOtherHasMore, (paper; gvgai; empa; colas; py_vgdl)).
takes(killIfOtherHasMore, (paper; gvgai; empa; colas; py_vgdl), resource, kind, required).
takes(killIfOtherHasMore, paper, limit, integer, required).
takes(killIfOtherHasMore, gvgai, limit, integer, 0).
takes(killIfOtherHasMore, (empa; colas; py_vgdl), limit, integer, 1).
spelt(killIfOtherHasMore, paper, resource, res).
spelt(killIfOtherHasMore, paper, limit, lim).
family(killIfOtherHasMore, destroy).
does(killIfOtherHasMore, (removes(patient); needs(agent, resource, at_least))).

effect(killIfHasLess, (paper; gvgai; empa; colas; py_vgdl)).
takes(killIfHasLess, (paper; gvgai; empa; colas; py_vgdl), resource, kind, required).
takes(killIfHasLess, paper, limit, integer, required).
takes(killIfHasLess, gvgai, limit, integer, 0).
takes(killIfHasLess, (empa; colas; py_vgdl), limit, integer, 1).
spelt(killIfHasLess, paper, resource, res).
spelt(killIfHasLess, paper, limit, lim).
family(killIfHasLess, destroy).
does(killIfHasLess, (removes(patient); needs(patient, resource, at_most))).

effect(killIfHasMore, (gvgai; empa; colas; py_vgdl)).
takes(killIfHasMore, (gvgai; empa; colas; py_vgdl), resource, kind, required).
takes(killIfHasMore, gvgai, limit, integer, 0).
takes(killIfHasMore, (empa; colas; py_vgdl), limit, integer, 1).
family(killIfHasMore, destroy).
does(killIfHasMore, (removes(patient); needs(patient, resource, at_least))).

% Creating

effect(spawn, gvgai).
takes(spawn, gvgai, stype, kind, required).
takes(spawn, gvgai, prob, number, 1).
family(spawn, create).
does(spawn, makes(stype)).

effect((spawnAbove; spawnBelow; spawnLeft; spawnRight; spawnBehind), gvgai).
takes((spawnAbove; spawnBelow; spawnLeft; spawnRight; spawnBehind), gvgai, stype, kind, required).
takes((spawnAbove; spawnBelow; spawnLeft; spawnRight), gvgai, stepBack, boolean, false).
family((spawnAbove; spawnBelow; spawnLeft; spawnRight; spawnBehind), create).
does((spawnAbove; spawnBelow; spawnLeft; spawnRight; spawnBehind), makes(stype)).

effect(spawnIfHasMore, (gvgai; empa; colas; py_vgdl)).
takes(spawnIfHasMore, (gvgai; empa; colas; py_vgdl), (resource; stype), kind, required).
takes(spawnIfHasMore, gvgai, (limit; spend), integer, 0).
takes(spawnIfHasMore, (empa; colas; py_vgdl), limit, integer, 1).
family(spawnIfHasMore, create).
does(spawnIfHasMore, (makes(stype); needs(patient, resource, at_least))).

effect(spawnIfHasLess, gvgai).
takes(spawnIfHasLess, gvgai, (resource; stype), kind, required).
takes(spawnIfHasLess, gvgai, limit, integer, 0).
family(spawnIfHasLess, create).
does(spawnIfHasLess, (makes(stype); needs(patient, resource, at_most))).

effect(cloneSprite, (gvgai; empa; colas; py_vgdl)).
family(cloneSprite, create).
does(cloneSprite, makes(patient)).

% Carrying and steering

effect(pullWithIt, (gvgai; empa; colas; py_vgdl)).
takes(pullWithIt, gvgai, pixelPerfect, boolean, false).
family(pullWithIt, push).
does(pullWithIt, moves(patient)).

effect((teleportToExit; wrapAround), (gvgai; empa; colas; py_vgdl)).
family((teleportToExit; wrapAround), teleport).
does((teleportToExit; wrapAround), moves(patient)).

effect(conveySprite, (empa; colas; py_vgdl)).
family(conveySprite, push).
does(conveySprite, moves(patient)).

effect((catapultForward; teleportToOther), colas).
takes((catapultForward; teleportToOther), colas, exhaustStype, kind, optional).
family((catapultForward; teleportToOther), teleport).
does((catapultForward; teleportToOther), moves(patient)).
does_if((catapultForward; teleportToOther), exhaustStype, (removes(agent); makes(exhaustStype))).
replaces((catapultForward; teleportToOther), agent, exhaustStype).

effect(align, gvgai).
takes(align, gvgai, orient, boolean, true).
family(align, steer).
does(align, moves(patient)).

effect(turnAround, (gvgai; empa; colas; py_vgdl)).
family(turnAround, steer).
does(turnAround, (moves(patient); alters(patient))).

effect(reverseDirection, (gvgai; empa; colas; py_vgdl)).
effect(flipDirection, gvgai).
family((reverseDirection; flipDirection), steer).
does((reverseDirection; flipDirection), alters(patient)).
does_in(reverseDirection, colas, blocks(patient)).

effect(attractGaze, gvgai).
takes(attractGaze, gvgai, prob, number, 1).
takes(attractGaze, gvgai, align, boolean, false).
family(attractGaze, steer).
does(attractGaze, alters(patient)).
does_if(attractGaze, align, moves(patient)).

effect(setSpeedForAll, gvgai).
takes(setSpeedForAll, gvgai, stype, kind, required).
takes(setSpeedForAll, gvgai, value, number, 0).
family(setSpeedForAll, steer).
does(setSpeedForAll, alters(stype)).

% Health

effect(subtractHealthPoints, gvgai).
takes(subtractHealthPoints, gvgai, value, integer, 1).
takes(subtractHealthPoints, gvgai, (limit; scoreChangeIfKilled), integer, 0).
family(subtractHealthPoints, destroy).
does(subtractHealthPoints, (alters(patient); removes(patient); pays(scoreChangeIfKilled))).

effect((addHealthPoints; addHealthPointsToMax), gvgai).
takes((addHealthPoints; addHealthPointsToMax), gvgai, value, integer, 1).
takes(addHealthPoints, gvgai, killSecond, boolean, false).
family((addHealthPoints; addHealthPointsToMax), protect).
does((addHealthPoints; addHealthPointsToMax), alters(patient)).
does_if(addHealthPoints, killSecond, removes(agent)).

effect(shieldFrom, gvgai).
takes(shieldFrom, gvgai, stype, kind, required).
takes(shieldFrom, gvgai, ftype, effect, required).
family(shieldFrom, protect).
does(shieldFrom, alters(patient)).

% Score and time

effect(changeScore, empa).
takes(changeScore, empa, value, integer, required).
does(changeScore, pays(value)).
alias(empa, scoreChange, changeScore).

effect(addTimer, gvgai).
takes(addTimer, gvgai, timer, integer, required).
takes(addTimer, gvgai, ftype, effect, required).
does(addTimer, delays(ftype)).
