"""The experiment of Hosaka, Seligman and Singer, on synthetic speech and on real speech."""
