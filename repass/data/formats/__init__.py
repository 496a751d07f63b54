"""A file for each format, named in plugins/builtin.py. `listing.Format` says what one offers.

A large reader has helpers beside it, such as moses_scan.py and table_cells.py.
"""
