"""Indications, lesions and medical problems, each with its assertion, anatomy and attributes."""
