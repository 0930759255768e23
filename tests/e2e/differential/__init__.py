"""Seeded programs of random instructions, to be run with and without tracing."""
