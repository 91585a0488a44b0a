"""Turns a recorded graph into a program that scores many groups at once, with one rule for each operation."""
