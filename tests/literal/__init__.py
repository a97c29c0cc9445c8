"""The methods as their papers print them, with no trick for speed. They are the oracles of the fast code.

Each reads the weights of the fast module, and calls none of its code.
"""
