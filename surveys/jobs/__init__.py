"""Background work, of whatever kind other packages register in `kinds`.

A recipe says how to make an artifact. A job is a row that asks for one, and a worker holds a lease on it while it runs.
"""
