"""A stand-in for Mechanical Turk on loopback."""
