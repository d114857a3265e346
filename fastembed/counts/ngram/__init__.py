"""The parts of `NgramModel`: estimating, querying, and ARPA files."""
