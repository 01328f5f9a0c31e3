"""Which vote to buy next, and when to stop. Pure."""
