"""A module per block type, under the type's name."""
