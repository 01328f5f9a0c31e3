"""Votes in, probabilities out. Pure."""
