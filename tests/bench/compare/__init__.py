"""The parts of tests/bench/run.

rows.py says what is measured and aimed at, and trials.py and growth.py how. contender.py is what
each system must offer for that. table.py and chart.py need only results.py.
"""
