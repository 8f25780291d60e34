"""The fields of the tables, each declared once: for loading, comparing, exporting and the manual."""
