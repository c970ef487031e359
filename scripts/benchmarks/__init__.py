"""Benchmarks. Each compares two things in one run, since only ratios carry over."""
