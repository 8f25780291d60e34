"""Running the server: jobs, backups, health and errors."""
