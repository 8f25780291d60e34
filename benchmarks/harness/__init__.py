"""What the timing and fault benchmarks share: one HTTP client, one workload, and a driver for each tool."""
