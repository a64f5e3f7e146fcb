"""The virtual board: a real SSH server and real OpenCL in a sandbox shaped like a profile."""
