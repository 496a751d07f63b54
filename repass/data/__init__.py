"""Lists, lattices, references and weights, and the files that hold them. Start with nbest.py.

Core types      nbest, listing, sparse, alignment, references, weights, arrays, lattice/
Work on lists   ranking, filters, concatenation, pooling, sides, leaks
Reading lists   reading and shards are the ways in. detection picks one of formats/, and streaming/
                parses the file in parts. Also list_warnings, labels and moses_weights
Any file        files, encodings, streams, checksums, overwriting, limits
Joining files   joining, matching, systems, timed_references, recut_references, ignored_spans,
                judged, score_tables
Languages       language, word_lists, form, subwords, conversion, tokenizing, detokenizing,
                protected, masking, emoticons, line_breaks
Words           words, units, marks, figures/, tokens, anchors, word_details, word_columns,
                word_changes
Recordings      recordings, channels, transcripts, pieces, speaker_turns, cues
"""
