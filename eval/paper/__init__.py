"""The experiments of Hosaka, Seligman and Singer, on human speech and with unweighted rules."""
