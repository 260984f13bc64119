"""Findings as text that a T5 writes, after "Building blocks for complex tasks" (arXiv:2306.09544)."""
