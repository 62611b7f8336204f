"""A fact's checks, judged against the files of a checkout or a commit."""
