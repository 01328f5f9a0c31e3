"""Simulated worlds and stand-in servers."""
