"""Whether a sentence was said: the two passes measure, `match` weighs, `verdict` decides."""
