"""What a run achieved and why: tables, warnings, analyses and the page."""
