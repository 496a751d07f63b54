"""Making one output from several systems': selection, confusion networks and MEMT."""

SELECT, NETWORK, MEMT = "select", "network", "memt"
SINGLE = "single"  # the method of combination that returns one system as it is
