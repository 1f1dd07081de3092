% The parameters and properties of each sprite class. takes/5 and its types are as in effects.lp.
%
% sprite_class(Class, Dialect)                           the dialect has the class
% every_kind_takes(Dialect, Parameter, Type, Default)    unless the class has a default of its own
% zero_is_default(Dialect, Parameter)                    writing 0 is the same as writing nothing
% drawing(Parameter)                                     is accepted on any kind and does not affect play
% inert(Dialect, Parameter)                              is usual in the dialect's files, and its engine ignores it
% implicit(Dialect, Kind, Class)                         exists undeclared
% implicit_character(Dialect, Character, Kind)           is mapped in levels unless the LevelMapping says otherwise
% does(Class, What), where What is one of:
%   avatar             the player controls it
%   action(Action)     the avatar has this action, besides wait
%   static             never moves by itself, whatever its speed
%   oriented           has an orientation
%   moves(itself)      moves without a collision or input
%   makes(Parameter)   creates the kinds that the parameter names
%   expires            can be removed without a collision
%   resource           declares a resource of its kind's name
%   random             draws random numbers (a probability below 1 does so too)

every_kind_takes(gvgai, speed, number, 0).
every_kind_takes((empa; colas; py_vgdl), speed, number, 1).
every_kind_takes((gvgai; empa), cooldown, count, 1).
every_kind_takes((colas; py_vgdl), cooldown, count, 0).
every_kind_takes((gvgai; empa; colas; py_vgdl), orientation, direction, optional).
every_kind_takes((gvgai; empa; colas; py_vgdl), singleton, boolean, false).
every_kind_takes(gvgai, rotateInPlace, boolean, false).
every_kind_takes(gvgai, healthPoints, integer, 0).
every_kind_takes(gvgai, limitHealthPoints, integer, 1000).
every_kind_takes(gvgai, timeToLive, integer, optional).

zero_is_default(gvgai, cooldown).
zero_is_default(empa, (speed; cooldown; spawnCooldown)).
zero_is_default((colas; py_vgdl), (speed; cooldown)).

drawing(color; img; shrinkfactor; autotiling; randomtiling; frameRate; invisible; hidden; portal).

inert((colas; py_vgdl), (cons; spawnCooldown; rotateInPlace; healthPoints; limitHealthPoints)).

implicit((gvgai; empa), wall, "Immovable").
implicit((gvgai; empa), avatar, "MovingAvatar").
implicit_character((gvgai; empa; py_vgdl), "w", wall).
implicit_character((gvgai; empa; py_vgdl), "A", avatar).

% Stationary classes

sprite_class(("Immovable"; "Passive"), (paper; gvgai; empa; colas; py_vgdl)).
sprite_class("Door", gvgai).
sprite_class("VGDLSprite", (empa; colas; py_vgdl)).  % the base class, which plays as Passive
does(("Immovable"; "Door"), static).

sprite_class("Portal", (gvgai; empa; colas; py_vgdl)).
takes("Portal", (gvgai; empa; colas; py_vgdl), stype, kind, optional).
does("Portal", static).

sprite_class("Conveyor", (empa; colas; py_vgdl)).
takes("Conveyor", (empa; colas; py_vgdl), orientation, direction, "RIGHT").
takes("Conveyor", (empa; colas; py_vgdl), strength, number, 1).
does("Conveyor", (static; oriented)).

sprite_class("Resource", (gvgai; empa; colas; py_vgdl)).
sprite_class("ResourcePack", (empa; colas; py_vgdl)).
takes("Resource", gvgai, value, integer, 1).
takes("Resource", gvgai, limit, integer, 2).
takes(("Resource"; "ResourcePack"), (empa; colas; py_vgdl), value, integer, 1).
takes(("Resource"; "ResourcePack"), empa, limit, integer, 0).
takes(("Resource"; "ResourcePack"), (colas; py_vgdl), limit, integer, optional).
does(("Resource"; "ResourcePack"), resource).
does("ResourcePack", static).

% Expiring classes

sprite_class(("Flicker"; "OrientedFlicker"), (gvgai; empa; colas; py_vgdl)).
takes(("Flicker"; "OrientedFlicker"), (gvgai; colas; py_vgdl), limit, integer, 1).
takes(("Flicker"; "OrientedFlicker"), empa, limit, integer, 20).
takes("OrientedFlicker", (empa; colas; py_vgdl), speed, number, 0).
takes("OrientedFlicker", (empa; colas; py_vgdl), orientation, direction, "RIGHT").
does(("Flicker"; "OrientedFlicker"), expires).
does("OrientedFlicker", oriented).

sprite_class("Spreader", gvgai).
takes("Spreader", gvgai, stype, kind, optional).
takes("Spreader", gvgai, spreadprob, number, 1).
takes("Spreader", gvgai, limit, integer, 1).
does("Spreader", (expires; makes(stype))).

% Missiles

sprite_class("Missile", (gvgai; empa; colas; py_vgdl)).
sprite_class("RandomMissile", gvgai).
takes(("Missile"; "RandomMissile"), gvgai, speed, number, 1).
takes("Missile", (empa; colas; py_vgdl), orientation, direction, "RIGHT").
does(("Missile"; "RandomMissile"), (oriented; moves(itself))).
does("RandomMissile", random).

% Spawners

sprite_class(("SpawnPoint"; "Bomber"), (gvgai; empa; colas; py_vgdl)).
sprite_class(("SpawnPointMultiSprite"; "RandomBomber"; "BomberRandomMissile"), gvgai).
takes(("SpawnPoint"; "Bomber"; "SpawnPointMultiSprite"; "RandomBomber"; "BomberRandomMissile"), gvgai,
      prob, number, 1).
takes(("SpawnPoint"; "Bomber"; "SpawnPointMultiSprite"; "RandomBomber"; "BomberRandomMissile"), gvgai,
      total, integer, 0).
takes(("SpawnPoint"; "Bomber"; "SpawnPointMultiSprite"; "RandomBomber"; "BomberRandomMissile"), gvgai,
      spawnorientation, direction, optional).
takes(("Bomber"; "SpawnPointMultiSprite"; "RandomBomber"; "BomberRandomMissile"), gvgai,
      orientation, direction, "RIGHT").
takes(("SpawnPoint"; "Bomber"; "RandomBomber"), gvgai, stype, kind, required).
takes("SpawnPointMultiSprite", gvgai, stypes, kinds, required).
takes("BomberRandomMissile", gvgai, stypeMissile, kinds, required).
takes("RandomBomber", gvgai, speed, number, 1).
takes(("SpawnPoint"; "Bomber"), (empa; colas; py_vgdl), stype, kind, required).
takes(("SpawnPoint"; "Bomber"), (empa; colas; py_vgdl), prob, number, 1).
takes(("SpawnPoint"; "Bomber"), (empa; colas; py_vgdl), total, integer, 0).
takes(("SpawnPoint"; "Bomber"), empa, spawnCooldown, count, 1).
takes(("SpawnPoint"; "Bomber"), (colas; py_vgdl), cooldown, count, 1).
takes("Bomber", (empa; colas; py_vgdl), orientation, direction, "RIGHT").
does(("SpawnPoint"; "Bomber"; "SpawnPointMultiSprite"; "RandomBomber"; "BomberRandomMissile"), expires).
does(("SpawnPoint"; "Bomber"; "RandomBomber"), makes(stype)).
does("SpawnPointMultiSprite", makes(stypes)).
does("BomberRandomMissile", makes(stypeMissile)).
does(("SpawnPoint"; "SpawnPointMultiSprite"), static).
does(("Bomber"; "RandomBomber"; "BomberRandomMissile"), (oriented; moves(itself))).
does(("RandomBomber"; "BomberRandomMissile"), random).

% Random, chasing and fleeing classes

sprite_class(("RandomNPC"; "Chaser"; "Fleeing"), (gvgai; empa; colas; py_vgdl)).
sprite_class("LOSChaser", gvgai).
sprite_class("AStarChaser", empa).
takes(("RandomNPC"; "Chaser"; "Fleeing"; "LOSChaser"), gvgai, speed, number, 1).
takes(("RandomNPC"; "Chaser"; "Fleeing"; "LOSChaser"), gvgai, cons, count, 0).
takes(("Chaser"; "Fleeing"; "LOSChaser"), gvgai, stype, kinds, required).
takes(("Chaser"; "Fleeing"; "LOSChaser"), gvgai, maxDistance, number, optional).
takes(("Chaser"; "Fleeing"), (empa; colas; py_vgdl), stype, kinds, required).
takes("AStarChaser", empa, stype, kinds, required).
takes("Chaser", (gvgai; empa; colas; py_vgdl), fleeing, boolean, false).
takes("LOSChaser", gvgai, fleeing, boolean, false).
takes("AStarChaser", empa, fleeing, boolean, false).
takes("Fleeing", (gvgai; empa; colas; py_vgdl), fleeing, boolean, true).
does(("RandomNPC"; "Chaser"; "Fleeing"; "LOSChaser"; "AStarChaser"), (moves(itself); random)).

sprite_class(("PathChaser"; "PathAltChaser"; "RandomPathAltChaser"), gvgai).
takes(("PathChaser"; "PathAltChaser"; "RandomPathAltChaser"), gvgai, speed, number, 1).
takes(("PathChaser"; "PathAltChaser"; "RandomPathAltChaser"), gvgai, cons, count, 0).
takes("PathChaser", gvgai, stype, kinds, required).
takes(("PathAltChaser"; "RandomPathAltChaser"), gvgai, stype1, kinds, required).
takes(("PathAltChaser"; "RandomPathAltChaser"), gvgai, stype2, kinds, optional).
takes(("PathAltChaser"; "RandomPathAltChaser"), gvgai, randomTarget, boolean, false).
takes("RandomPathAltChaser", gvgai, epsilon, number, 0).
does(("PathChaser"; "PathAltChaser"; "RandomPathAltChaser"), (moves(itself); random)).

% Avatars that move only on input

sprite_class("MovingAvatar", (paper; gvgai; empa; colas; py_vgdl)).
sprite_class(("HorizontalAvatar"; "VerticalAvatar"; "FlakAvatar"; "ShootAvatar"), (gvgai; empa; colas; py_vgdl)).
sprite_class("OrientedAvatar", gvgai).
takes(("MovingAvatar"; "HorizontalAvatar"; "FlakAvatar"; "OrientedAvatar"; "ShootAvatar"), gvgai, speed, number, 1).
takes("VerticalAvatar", gvgai, speed, number, 1).
takes(("OrientedAvatar"; "ShootAvatar"), gvgai, orientation, direction, "RIGHT").
takes(("OrientedAvatar"; "ShootAvatar"), gvgai, rotateInPlace, boolean, true).
takes("ShootAvatar", (empa; colas; py_vgdl), orientation, direction, "RIGHT").
takes("ShootAvatar", (gvgai; empa; colas; py_vgdl), (stype; ammo), kinds, optional).
takes("FlakAvatar", (gvgai; empa; colas; py_vgdl), (stype; ammo), kind, optional).
takes("FlakAvatar", (gvgai; empa; colas; py_vgdl), minAmmo, integer, 0).
takes("FlakAvatar", (gvgai; empa; colas; py_vgdl), ammoCost, integer, 1).
does(("MovingAvatar"; "HorizontalAvatar"; "FlakAvatar"; "OrientedAvatar"; "ShootAvatar"),
     (avatar; action(left; right))).
does("VerticalAvatar", avatar).
does(("MovingAvatar"; "VerticalAvatar"; "OrientedAvatar"; "ShootAvatar"), action(up; down)).
does(("OrientedAvatar"; "ShootAvatar"), oriented).
does(("FlakAvatar"; "ShootAvatar"), (action(use); makes(stype))).

% Avatars that move continuously

sprite_class(("MissileAvatar"; "OngoingAvatar"; "OngoingShootAvatar"; "OngoingTurningAvatar"), gvgai).
takes(("MissileAvatar"; "OngoingAvatar"; "OngoingShootAvatar"; "OngoingTurningAvatar"), gvgai, speed, number, 1).
takes(("MissileAvatar"; "OngoingAvatar"; "OngoingShootAvatar"; "OngoingTurningAvatar"), gvgai,
      orientation, direction, "RIGHT").
takes("OngoingShootAvatar", gvgai, (stype; ammo), kinds, optional).
takes("OngoingTurningAvatar", gvgai, spawnBehind, kind, optional).
does(("MissileAvatar"; "OngoingAvatar"; "OngoingShootAvatar"; "OngoingTurningAvatar"),
     (avatar; oriented; moves(itself))).
does(("OngoingAvatar"; "OngoingShootAvatar"; "OngoingTurningAvatar"), action(up; down; left; right)).
does("OngoingShootAvatar", (action(use); makes(stype))).
does("OngoingTurningAvatar", makes(spawnBehind)).
