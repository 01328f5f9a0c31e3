"""What a review puts out."""
