"""`repass decode`, whose flags are the parameters of the decoder that it names."""

from argparse import Namespace

from repass.cli.flags import describe_flags, read_flags
from repass.data.listing import Listing
from repass.data.reading import output_format, write_listing
from repass.decoders.apply import Decoding
from repass.decoders.inputs import read_audio_input, read_text_input
from repass.errors import RepassError, log
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find
from repass.plugins.options import resolve
from repass.plugins.spec import parse_spec

_USAGE = "repass decode DECODER INPUT -o OUT [--OPTION VALUE]..."
_COMMON = """\
INPUT is text, a segment a line; or for a recogniser, audio files, a pattern or a wav.scp.
  --from FORMAT           INPUT's, if it has ids as Kaldi text does
  --to FORMAT             by default, as OUT's suffix says
  --weights FILE          in place of the decoder's own, for moses and command"""


def decode_command(arguments: Namespace) -> None:
    if arguments.help:
        print(_help(arguments.decoder))
        return
    if not (arguments.decoder and arguments.input and arguments.output):
        raise RepassError(f"give a decoder, its input and -o, in that order: {_USAGE}")
    format = output_format(arguments.output, arguments.to)
    spec = parse_spec("decoder", arguments.decoder)
    options = spec.options | read_flags(arguments.rest, _USAGE)
    decoding = Decoding(resolve("decoder", spec.use, options, supplied=["root"]), spec.use)
    weights = decoding.start(arguments.weights)
    if decoding.audio:
        given = read_audio_input(arguments.input)
    elif len(arguments.input) > 1:
        raise RepassError(f"'{spec.use}' reads one file of text, not {len(arguments.input)}.")
    else:
        given = read_text_input(arguments.input[0], arguments.format)
    nbest = decoding.run(given.nbest, weights)
    write_listing(Listing(nbest, given.references), arguments.output, format)
    log.info("Wrote %d hypotheses for %d segments.", len(nbest.texts), len(nbest))


def _help(decoder: str | None) -> str:
    if decoder is None:
        more = "`repass decode DECODER --help` lists its options."
        return (
            f"usage: {_USAGE}\n\nDECODER is {', '.join(BUILT_IN['decoder'])}.\n{more}\n\n{_COMMON}"
        )
    own = describe_flags(find("decoder", decoder), _USAGE.replace("DECODER", decoder), ["root"])
    return f"{own}\n\n{_COMMON}"
