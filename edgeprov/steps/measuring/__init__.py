"""Timing the variants of an engine, for `bench` and `tune`."""
