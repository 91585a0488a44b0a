"""Calls a model on one input, and records that forward pass as a graph."""
