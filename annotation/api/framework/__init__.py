"""What every operation of the API is built from."""
