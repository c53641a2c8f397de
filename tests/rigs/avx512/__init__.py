"""Runs an x86-64 Linux program under Bochs, serving its system calls from the host."""
