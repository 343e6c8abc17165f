"""Compares the speed of compiled models with that of other inference engines."""
