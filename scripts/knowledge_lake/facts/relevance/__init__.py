"""Which facts an agent gets for the file that it opens or the command that it runs."""
