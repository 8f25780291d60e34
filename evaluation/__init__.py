"""Statistics and figures: data frames in, results out."""
