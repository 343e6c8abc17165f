"""Peers that run in processes of their own. Each module has an engine named `Worker`."""
