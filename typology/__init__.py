"""Knowledge bases, sampling, evidence and imputers."""
