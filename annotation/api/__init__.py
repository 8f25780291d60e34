"""The REST API. It holds no rules: each operation reads its input, calls a service, and shapes the result."""
