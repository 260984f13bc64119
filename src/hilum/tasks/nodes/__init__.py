"""Lymph nodes: each measurement or mention, tied to its station."""
