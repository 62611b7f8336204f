"""What a reviewer is told of a proposal."""
