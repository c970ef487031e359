"""Measures how much of a real operator's drift Holdfast finds; see docs/links.md."""
