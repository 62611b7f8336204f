"""A fact's checks, judged against the files of a checkout or a commit."""


class Undecided(Exception):
    """The content cannot be read as the check needs. The message says why."""
