"""Reports on proposals: gathering their findings, and writing them for a terminal or a forge."""
