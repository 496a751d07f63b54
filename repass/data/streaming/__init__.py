"""A file as a stream of parts, so that a long list needs little memory. See parts.py."""
