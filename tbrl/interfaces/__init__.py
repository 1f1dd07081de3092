"""The user interfaces: the command line, the shell, rendering, replays, the web server and Gymnasium."""
