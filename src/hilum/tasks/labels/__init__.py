"""CheXpert's 14 labels, with the evidence for each."""
