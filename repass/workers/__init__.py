"""Running tasks side by side: in this process, in local ones, or on a Dask cluster."""
