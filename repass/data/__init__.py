"""N-best lists, references and weights, and the files that hold them.

The types       nbest, form, sparse, alignment, word_details, references, weights
Work on a list  ranking, filters, concatenation (more segments), pooling (more systems), packing
For kernels     arrays (ragged ones), tokens (texts as numbers)
Any file        files, encodings, streams (line by line), checksums, limits
A list's file   reading is the way in: detection picks one of formats/, and streaming/ parses the
                file into parts and decides what holds for all of them. shards gives the parts
                of a long list. Moses' own spellings are in labels and moses_weights
Files together  joining adds references and source, with matching (ids) and timed_references (STM);
                systems lines up several lists
References      leaks finds columns computed from them; ignored_spans leaves out unscored words
"""
