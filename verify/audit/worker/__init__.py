"""The only code that touches a candidate. It runs in a process of its own and judges nothing.

Messages hold built-in types and arrays only, since a candidate's own `verify.py` may replace this package there.
"""
