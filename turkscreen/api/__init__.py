"""What a lead can do."""
