"""Classes from a chest X-ray and its indication. No model here is ever shown the findings or the impression."""
