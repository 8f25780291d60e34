"""A report as text, HTML, JSON, xlsx or LaTeX, and its figures as SVG or PDF."""
