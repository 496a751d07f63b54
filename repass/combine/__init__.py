"""Making one output from several systems': selection, confusion networks and MEMT."""

SELECT, NETWORK, MEMT = "select", "network", "memt"
AGREEMENT = "agreement"  # the column that every set of weights for `select` has
SINGLE = "single"  # the method of combination that returns one system as it is
NEW = "new"  # true in the details of an output that no system wrote
REJECTED = "rejected"  # in those of a segment's output: the checks that each system failed there
