"""Plots results. It is the command `tapibench-plot`."""
