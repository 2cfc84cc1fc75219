"""Rule files, read into one Grammar."""
