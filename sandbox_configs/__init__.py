"""The presets that `turkscreen init --from` copies."""
