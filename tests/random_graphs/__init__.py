"""Seeded random graphs, run in every configuration and held to an oracle. See docs/testing.md."""
