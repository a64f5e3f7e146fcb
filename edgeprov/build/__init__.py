"""Keyed builds, and the cache that makes each of them once."""
