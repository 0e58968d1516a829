"""What every layer needs while it runs: errors, limits on work, and progress."""
