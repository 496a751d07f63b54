"""The recaser: its model, its parts and its trainer."""
