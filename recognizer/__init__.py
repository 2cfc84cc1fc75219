"""A grammar-based recogniser of spontaneous speech."""
