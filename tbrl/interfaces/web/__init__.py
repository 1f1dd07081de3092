"""The web server that runs games and experiments in a browser."""
