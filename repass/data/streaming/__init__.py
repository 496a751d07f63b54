"""Reading a long list in bounded memory. data/shards.py is the way in."""
