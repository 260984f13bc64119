"""Vocabulary, cues, anatomy and stations: validated data files, and the lexicon that matches them."""
