"""`python -m kiln.bench` times whole models in kiln and in its peers. It has no Python interface."""
