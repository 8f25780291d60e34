"""Planning a study: the work that a wanted certainty takes, and handing out just that work."""
