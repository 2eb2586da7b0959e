"""The innermost loops, built once for each instruction set."""
