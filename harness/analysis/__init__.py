"""What follows from run records: boards, comparisons, ablations, inspection and diagnosis."""
