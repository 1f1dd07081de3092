"""`tbrl compare`: conditions of `tbrl solve`, paired over games and seeds."""
