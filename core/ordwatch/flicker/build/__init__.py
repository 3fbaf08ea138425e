"""Makes the shipped network and tables from seeded simulations. Needs the `train` extra."""
