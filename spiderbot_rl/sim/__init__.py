"""Simulated robots: one protocol, and one module for each physics engine."""
