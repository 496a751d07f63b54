"""A bundle behind HTTP: `repass serve`."""
