"""What the shipped rule sets take of fresh sentences, and of nonsense."""
