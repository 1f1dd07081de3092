"""Action selection from a posterior."""
