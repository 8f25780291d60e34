"""What `annolect serve` runs: a small first process, the web processes, and a worker."""
