"""Extractors that are trained: the event paper's mSpERT, and a tagger that reads the rules' answers."""
