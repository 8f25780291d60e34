"""The ways in which a table can be laid out, each turned into plain rows."""
