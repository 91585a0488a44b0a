"""Runs a program on only the positions that a group can change."""
