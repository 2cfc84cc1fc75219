"""N-best evaluation: rank accuracy and error rates."""
