"""The gold gate, task packing and one step of a review. Pure."""
