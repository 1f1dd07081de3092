"""The experiment of Pouncy & Gershman (2022): predictions, play, and each participant's bias weights."""
