"""The model, its checks and structure, and the ways to get one."""
