"""A finished run as one movable folder, and that folder at work."""
