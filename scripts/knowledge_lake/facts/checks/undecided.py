"""The one failure of reading a file for a check."""


class Undecided(Exception):
    """The content cannot be read as the check needs. The message says why."""
