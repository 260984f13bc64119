"""A draft impression from the findings, and a checker for any impression."""
