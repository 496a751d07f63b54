"""OpenNMT-py and Eole: `text [||| alignment]<TAB>score[<TAB>estimate]`, with no ids."""

from collections.abc import Sequence

from repass.data.alignment import PHARAOH
from repass.data.files import PathLike
from repass.data.formats.shared.blocks import Blocks, ends_in_scores, scored_lines, unscored
from repass.data.formats.shared.part import most
from repass.data.formats.shared.pipes import BAR
from repass.data.formats.shared.segments import with_fitting_links
from repass.data.listing import Listing
from repass.errors import RepassError


class OpenNmt(Blocks):
    """OpenNMT-py's or Eole's N-best output."""

    name = "opennmt"
    has_moses_escapes = True

    def recognizes(self, lines: Sequence[str]) -> bool:
        return most(lines, ends_in_scores)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        scored = most([line for line in lines if line.strip()], lambda line: "\t" in line)
        rows = scored_lines(lines, path) if scored else unscored(lines, self._nbest, path)
        if most(rows, lambda row: BAR in row.text):
            for row in rows:
                text, _, links = row.text.partition(BAR)
                row.text = text.strip(" ")
                row.links = links.partition(BAR)[0]  # attention weights may follow
                if not PHARAOH.fullmatch(row.links):
                    cause = f"what follows {BAR} is not an alignment such as '0-0 1-2'."
                    raise RepassError(f"{cause} Is this OpenNMT's output?", path, row.line)
        return with_fitting_links(self.listing(lines, rows, path))
