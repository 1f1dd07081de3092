% The options of the BasicGame line. Types and defaults are as in effects.lp.
%
% game_takes(Dialect, Option, Type, Default)
% display_option(Dialect, Option)               is accepted and does not affect play

game_takes(gvgai, square_size, count, optional).
game_takes(gvgai, obs, kinds, optional).
game_takes(py_vgdl, block_size, count, 1).

display_option((paper; gvgai; empa; colas; py_vgdl), (key_handler; frame_rate)).
display_option((paper; gvgai; empa; colas), block_size).
display_option((paper; empa; colas; py_vgdl), square_size).
