"""Moving facts in: reading instruction files and other tools' records, and working out what is new."""
