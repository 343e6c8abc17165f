"""The commands of tools/dev. They use only the standard library."""
