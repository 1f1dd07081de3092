"""The agents, and the episode runner behind `tbrl solve`."""
