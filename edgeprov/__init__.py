"""Provision Arm boards so that they provably run neural networks on their GPU."""
