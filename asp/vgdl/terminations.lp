% The parameters and properties of each termination. takes/5 and its types are as in effects.lp.
%
% termination(Condition, Dialect)                        the dialect has the termination
% every_goal_takes(Dialect, Parameter, Type, Default)    unless the termination has a default of its own
% numbered(Condition, Dialect, Stem)                     it takes any number of kinds, as Stem1, Stem2, ...
% does(Condition, What), where What is one of:
%   counts(Comparison)   holds when the number of sprites of its kinds is at_most, exactly or at_least `limit`
%   distinguishes        also tests the number of distinct kinds among those sprites
%   times                holds when the tick count reaches `limit`

every_goal_takes((paper; gvgai; empa; colas; py_vgdl), limit, integer, 0).
every_goal_takes((paper; colas; py_vgdl), win, boolean, required).
every_goal_takes((gvgai; empa), win, boolean, false).
every_goal_takes(empa, bonus, number, 0).

termination("SpriteCounter", (paper; gvgai; empa; colas; py_vgdl)).
takes("SpriteCounter", (paper; gvgai; empa; colas; py_vgdl), stype, kind, required).
takes("SpriteCounter", empa, win, boolean, true).
does("SpriteCounter", counts(at_most)).

termination("SpriteCounterMore", gvgai).
takes("SpriteCounterMore", gvgai, stype, kind, required).
does("SpriteCounterMore", counts(at_least)).

termination("MultiSpriteCounter", (gvgai; empa; colas; py_vgdl)).
takes("MultiSpriteCounter", gvgai, (stype1; stype2; stype3), kind, optional).
takes("MultiSpriteCounter", gvgai, min, boolean, false).
takes("MultiSpriteCounter", (empa; colas; py_vgdl), win, boolean, true).
numbered("MultiSpriteCounter", (empa; colas; py_vgdl), stype).
does("MultiSpriteCounter", counts(exactly)).
does_if("MultiSpriteCounter", min, counts(at_least)).

termination("MultiSpriteCounterSubTypes", gvgai).
takes("MultiSpriteCounterSubTypes", gvgai, stype1, kind, required).
takes("MultiSpriteCounterSubTypes", gvgai, subTypesNum, count, required).
does("MultiSpriteCounterSubTypes", (counts(exactly); distinguishes)).

termination("Timeout", (gvgai; empa; colas; py_vgdl)).
does("Timeout", times).

takes(("SpriteCounter"; "Timeout"), (colas; py_vgdl), scoreChange, integer, 0).
