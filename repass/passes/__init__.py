"""The engine: each kind of pass, fitted and then transforming. docs/architecture.md explains it."""
