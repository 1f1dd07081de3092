"""The `tbrl` command: argument parsing, output and exit statuses."""
