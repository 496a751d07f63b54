"""The work folder's cache. It wraps the passes' work from outside: see runtime.py."""
