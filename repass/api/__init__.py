"""The command line's steps as functions on plain lists, for scripts and notebooks."""
