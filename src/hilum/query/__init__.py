"""Picking a cohort from results, by filters or by SQL, on DuckDB."""
