"""Screen papers for a systematic review with a crowd."""
