"""How `jit` works.

`rewrite` makes a copy of a function in which `hooks` see every operation. An operation that kernels can do gives a real
array that is not yet filled, and adds a node to the `trace`. Before anything else can see such an array, the nodes that
lead to it are run as a `segment`: as kernels, or as they were written.
"""
