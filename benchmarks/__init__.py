"""Each job beside its peer: `make bench`. docs/benchmarks.md has the options and the results."""
