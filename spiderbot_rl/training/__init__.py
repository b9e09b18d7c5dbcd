"""The training loop, the run folder, export and the gates."""
