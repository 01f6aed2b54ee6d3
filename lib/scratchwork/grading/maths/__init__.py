"""Whether two pieces of mathematics say the same.

Everything here is pure and does a bounded amount of work, so it needs neither signals nor worker processes.
"""
