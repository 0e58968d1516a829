"""The public functions. Each checks its arguments, chooses an engine and returns a result."""
