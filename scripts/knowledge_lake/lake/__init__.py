"""The lake: what has momentum, what works, who the agent is, and what it may never say."""
