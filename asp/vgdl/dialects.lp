% How each dialect reads a file. The dialect py-vgdl is the constant py_vgdl.
%
% tab_width(Dialect, Columns)
% reserved(Dialect, Word)        the agent of an edge or timer rule, which cannot name a kind
% refuses(Dialect, Parameter)    is an error on a statement, where other unknown parameters are warnings
% syntax(Dialect, Feature), where Feature is one of:
%   parent_class_wins      a leaf plays as its parent's class, even if it has its own
%   leaves_only            a kind with children has no sprites of its own
%   own_singleton          singleton=True is not inherited
%   aligned_siblings       lines with the same parent must have the same indentation
%   exact_booleans         only True and False are booleans, and any other spelling of either is text
%   image_colours          img=colors/RED and img=colored_shapes/RED_STAR give the colour
%   loose_reserved_words   a reserved word may be in any case, and in either position of a rule
%   optional_arrow         a rule with no `>` is skipped
%   undeclared_kinds       a rule on an undeclared kind never fires, and a resource needs no kind
%   first_row_sets_width   a level's rows are padded or truncated to its first line

tab_width((paper; empa; colas; py_vgdl), 8).
tab_width(gvgai, 1).

reserved((gvgai; empa; colas; py_vgdl), "EOS").
reserved(gvgai, "TIME").

refuses((colas; py_vgdl), bonus).

syntax(gvgai, (parent_class_wins; loose_reserved_words; first_row_sets_width)).
syntax((paper; colas; py_vgdl), leaves_only).
syntax((empa; colas; py_vgdl), (optional_arrow; undeclared_kinds)).
syntax((colas; py_vgdl), (own_singleton; aligned_siblings; exact_booleans)).
syntax(colas, image_colours).

% continuous(Name): a class or effect of the reference engines' continuous physics, which no dialect has.

continuous(("InertialAvatar"; "MarioAvatar"; "LanderAvatar"; "SpaceshipAvatar"; "CarAvatar"; "PlatformerAvatar";
            "WizardAvatar"; "BirdAvatar"; "AimedAvatar"; "AimedFlakAvatar"; "RandomInertial"; "Walker"; "WalkerJumper";
            "WalkJumper")).
continuous((wallStop; wallBounce; bounceDirection; killIfSlow; killIfFast; killIfNotUpright)).
