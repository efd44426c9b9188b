"""Threads, clusters, memory, devices, progress reporting and the kernel toolkit."""
