"""A stand-in for Prolific on loopback."""
