"""When people review only a sample: estimates that judges sharpen, and how large the sample must be."""
