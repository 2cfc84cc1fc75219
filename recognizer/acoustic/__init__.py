"""Front ends, emission scorers and model folders."""
