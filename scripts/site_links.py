"""An MkDocs hook for the links that lead out of docs/, to the changelog, a recipe or the source.

They are written to work in the repository. In the site, each leads to a page made from that file.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parents[1]
_LINK = re.compile(r"(?<=\]\()[^)\s#:]+(?=[)#])")


def _uri(path):
    """Where a path of the repository lies in the site."""
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return f"repository/{path.removesuffix('.md')}.md"


def _markdown(path):
    file = ROOT / path
    if file.is_dir():
        names = sorted(each.name for each in file.iterdir() if each.name[0] not in "._")
        return f"# {path}\n\n" + "".join(f"- [{name}]({name})\n" for name in names)
    text = file.read_text(encoding="utf-8")
    return text if file.suffix == ".md" else f"# {path}\n\n``````\n{text}``````\n"


def _relinked(path, files, config):
    """The page for a path. What it links to is added to `files`; MkDocs reports what is missing."""

    def relink(link):
        folder = path if (ROOT / path).is_dir() else posixpath.dirname(path)
        target = posixpath.normpath(posixpath.join(folder, link[0]))
        if not (ROOT / target).exists():
            return link[0]
        if _uri(target) not in files.src_uris:
            page = File.generated(config, _uri(target), content="")
            page.inclusion = InclusionLevel.NOT_IN_NAV
            files.append(page)
            page.content_string = _relinked(target, files, config)
        return posixpath.relpath(_uri(target), posixpath.dirname(_uri(path)) or ".")

    return _LINK.sub(relink, _markdown(path))


def on_files(files, config):
    for page in files.documentation_pages():
        page.content_string = _relinked(f"docs/{page.src_uri}", files, config)
