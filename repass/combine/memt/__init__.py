"""MEMT (Heafield and Lavie, 2010): a beam search that builds sentences from the inputs' words.

`method.py` aligns the inputs, weighs their n-grams, searches, and writes the best paths.

Unlike CMU's MEMT, matches are counted on strings and clipped, not along links, so that the score
approximates expected BLEU. Stems and synonyms only keep the inputs in step. Pruning adds what the
unused words are likely to gain; without that, hypotheses that skip a clause fill the beam.
"""
