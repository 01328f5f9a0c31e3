"""The loop that runs a review."""
