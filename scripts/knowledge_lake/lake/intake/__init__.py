"""Reading feeds and other sources into the log."""
