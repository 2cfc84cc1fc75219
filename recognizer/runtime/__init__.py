"""Plumbing that every stage uses: files, stored records, caches, workers and kernels."""
