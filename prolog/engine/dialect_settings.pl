:- module(dialect_settings, [dialect_setting/3]).    % ?Dialect, +Name, ?Value

/** <module> Where the dialects differ, apart from the order of a tick

Each row is a setting, and each column a dialect. `-` means that the dialect has
no class or effect that reads the setting. The shared modules test a setting with
has_setting/3, which records.pl compiles to comparisons, so a tick does not read
this table.
*/

%!  dialect_setting(?Dialect, +Name, ?Value) is nondet.

dialect_setting(Dialect, Name, Value) :-
    dialect_column(Dialect, Column),
    once(setting(Name, Paper, Gvgai, Empa, Colas, PyVgdl)),
    arg(Column, row(Paper, Gvgai, Empa, Colas, PyVgdl), Value).

dialect_column(paper,   1).
dialect_column(gvgai,   2).
dialect_column(empa,    3).
dialect_column(colas,   4).
dialect_column(py_vgdl, 5).

%   Movement. cell_size is in pixels, or names the option that sets it. A cooldown is a minimum
%   number of ticks between moves (elapsed), or a period. move_truncation is where a move is rounded.
%
%                                 paper         gvgai           empa              colas           py_vgdl
setting(cell_size,                1,            square_size,    30,               100,            block_size).
setting(cooldown,                 -,            elapsed,        periodic,         elapsed,        elapsed).
setting(move_truncation,          -,            speed,          axis,             axis,           axis).
setting(first_passive_move,       -,            skipped,        made,             made,           made).
setting(orientation_moves,        -,            some_classes,   some_classes,     any_class,      any_class).
setting(distance,                 -,            manhattan,      euclidean,        manhattan,      manhattan).

%   Updates. A sprite created in the update phase is first updated in that tick if its kind is
%   later in the order (later_kind), or is later or the same (own_kind); or else in the next tick.
%
%                                 paper         gvgai           empa              colas           py_vgdl
setting(update_order,             avatar_first, reversed,       avatar_last,      declared,       declared).
setting(update_on_wait,           -,            true,           false,            true,           true).
setting(first_update,             -,            later_kind,     own_kind,         next_tick,      next_tick).
setting(behaviour('SpawnPoint'),  -,            spawner(stype), empa_spawner,     clock_spawner,  clock_spawner).
setting(behaviour('Bomber'),      -,            bomber(stype),  empa_bomber,      clock_bomber,   clock_bomber).
setting(behaviour('RandomNPC'),   -,            random_walk,    empa_random_walk, random_step,    random_step).
setting(aimed_shots,              -,            any_oriented,   any_oriented,     oriented_class, oriented_class).

%   Lifetimes. A Flicker expires in update number limit + extra_flicker_updates. An expired sprite
%   that is `killed` still collides in that tick, and one that is `removed` does not.
%
%                                 paper         gvgai           empa              colas           py_vgdl
setting(extra_flicker_updates,    -,            2,              1,                0,              0).
setting(expired_status,           -,            removed,        removed,          killed,         removed).
setting(flicker_numbers,          -,            unique,         unique,           unique,         shared).
setting(killed_avatar,            dropped,      remains,        dropped,          dropped,        dropped).
setting(killed_singleton,         -,            counts,         ignored,          counts,         ignored).
setting(killed_target,            -,            visible,        visible,          visible,        hidden).
setting(creation,                 immediate,    immediate,      immediate,        queued,         immediate).

%   Effects. With `chains`, stepBack returns every sprite of a push; with `pushers`, only those
%   behind the blocked one. Between oriented classes, transformTo keeps the inventory and the
%   orientation (inventory), or only the orientation. teleport_sets is cumulative: the position,
%   then the cooldown, then the orientation.
%
%                                 paper         gvgai           empa              colas           py_vgdl
setting(pushing,                  -,            agent_speed,    chains,           pushers,        own_speed).
setting(pulls_per_tick,           -,            one_per_line,   one,              one,            one).
setting(turn_drop,                -,            two_moves,      one_move,         one_cell,       two_moves).
setting(reversal_steps_back,      -,            false,          false,            true,           false).
setting(wrap_moves_last_position, -,            false,          false,            false,          true).
setting(teleport_sets,            -,            orientation,    position,         cooldown,       cooldown).
setting(missing_exit,             -,            kills,          kills,            ignored,        ignored).
setting(above_margin,             -,            half_cell,      none,             none,           none).
setting(transform_order,          -,            create_first,   create_first,     kill_first,     kill_first).
setting(transform_keeps,          -,            state,          inventory,        nothing,        orientation).
setting(timers,                   false,        true,           false,            false,          false).

%   Resources. default_capacity applies to a resource with no `limit`.
%
%                                 paper         gvgai           empa              colas           py_vgdl
setting(resource_change,          -,            if_fits,        clamped,          queued,         clamped).
setting(min_resource,             -,            0,              -1,               0,              0).
setting(default_capacity,         -,            0,              0,                unlimited,      unlimited).
setting(collection_kills,         -,            true,           true,             false,          false).

%   Terminations. A Timeout holds on action number `limit`, or on the one after it.
%
%                                 paper         gvgai           empa              colas           py_vgdl
setting(termination_order,        loss_first,   declared,       counters_first,   declared,       declared).
setting(timeout_action,           -,            after_limit,    at_limit,         at_limit,       at_limit).
setting(timeout_pays,             -,            -,              every_tick,       at_end,         at_end).
setting(last_tick,                none,         2000,           none,             none,           none).
