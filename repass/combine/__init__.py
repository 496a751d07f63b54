"""Making one output from several systems': selection, confusion networks and MEMT."""

SELECT, NETWORK, MEMT = "select", "network", "memt"
AGREEMENT = "agreement"  # the column that every set of weights for `select` has
SINGLE = "single"  # the method of combination that returns one system as it is
