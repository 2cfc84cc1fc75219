"""From audio to results: phrases, turns, N-best lists, rescoring and the verdict."""
