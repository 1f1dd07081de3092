"""The agent of Pouncy & Gershman (2022): its slot encoding, coordinate-ascent DPVI and planner."""
