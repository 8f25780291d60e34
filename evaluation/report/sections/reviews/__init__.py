"""The sections about the review stage: what people found in the outputs, and how far judges find the same."""
