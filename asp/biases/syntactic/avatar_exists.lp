% The player controls at least one kind. Pouncy & Gershman (2022), Table 5.
bias(avatar_exists, 4).
violated(avatar_exists, "no avatar") :- not avatar(_).
