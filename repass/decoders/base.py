"""What a decoder offers. docs/decoders.md shows how to write one."""

from collections.abc import Mapping
from typing import Protocol

from repass.data.nbest import NBest

AUDIO = "audio"  # in a segment's context: the path of its recording


class Decoder(Protocol):
    """Building one must be cheap: models load at the first `decode`, which a cache may spare.

    It may also have any of these:

    - `audio = True`, to be given the paths of recordings instead of texts.
    - `piece = N`, to be given N segments a call and not one.
    - `needs = Needs(whole_list=True)`, if a segment's list depends on the other segments.
    - `files()`: the files and folders, beyond its options, that its output depends on.
    - `weighted = True`, if weights steer its search. Its lists then have a column for each.
    - `start(weights)`: all of its weights, with these in place of its own.
    - `export(weights, stem)`, which writes them as it reads them, to files beginning `stem`.
    """

    def decode(self, inputs: Mapping[str, str], weights: Mapping[str, float]) -> NBest:
        """A segment for each input, in order. `inputs` maps ids to lines that are not blank."""
        ...
