"""Rule weights, estimated from sentences."""
