"""Making one output from several systems': selection, confusion networks and MEMT."""

SINGLE = "single"  # the method of combination that returns one system as it is
