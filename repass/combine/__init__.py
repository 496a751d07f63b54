"""Making one output from several systems': selection, confusion networks, MEMT and lattice MBR."""

SELECT, NETWORK, MEMT, MBR = "select", "network", "memt", "mbr"
AGREEMENT = "agreement"  # the column that every set of weights for `select` has
SINGLE = "single"  # the method of combination that returns one system as it is
NEW = "new"  # true in the details of an output that no system wrote
REJECTED = "rejected"  # in those of a segment's output: the checks that each system failed there
