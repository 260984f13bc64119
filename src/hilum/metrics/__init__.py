"""Metrics as counts that add up over reports, so that intervals and tests are written once for every task."""
