% The weights that `tbrl learn-prior` fitted to 86 games in 55 families, for biases that other files declare.
reweight(attainability, "2.21").          % 95% interval 1.24 to 3.18, gain 1.36
reweight(consistency, "1.90").            % 95% interval 0.81 to 2.99, gain 0.62
reweight(informativeness, "0.75").        % 95% interval 0.07 to 1.43, gain 0.03
reweight(non_arbitrary, "3.72").          % 95% interval 2.64 to 4.79, gain 0.43
reweight(purpose, "-0.61").               % 95% interval -1.27 to 0.06, gain -0.01
reweight(win_lose, "5.72").               % 95% interval 4.37 to 7.07, gain 1.86
reweight(avatar_exists, "4.00").          % no game gives evidence about it
reweight(correct_parameters, "4.00").     % no game gives evidence about it
reweight(goal_kinds_exist, "4.00").       % no game gives evidence about it
reweight(goals_exist, "4.59").            % 95% interval 1.22 to 7.96, gain 0.02
reweight(rule_kinds_exist, "4.00").       % no game gives evidence about it
reweight(rules_exist, "4.00").            % no game gives evidence about it
reweight(unique_effects, "2.82").         % 95% interval 1.19 to 4.45, gain 0.39
reweight(unique_goals, "4.53").           % 95% interval 1.90 to 7.17, gain 0.16
