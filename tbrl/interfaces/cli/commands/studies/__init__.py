"""One command module for each subcommand of `tbrl study`."""
