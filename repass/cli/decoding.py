"""`repass decode`, whose flags are the parameters of the decoder that it names."""

from argparse import Namespace

from repass.cli.flags import options_for
from repass.cli.inputs import in_language, locator
from repass.cli.plugin_help import print_help
from repass.data.listing import Listing
from repass.data.reading import output_format, write_listing
from repass.decoders.inputs import read_audio_input, read_text_input
from repass.errors import RepassError, log
from repass.passes.component import Component
from repass.passes.decoding import FittedDecoding, built_decoder
from repass.passes.runtime import SOLE, Runtime
from repass.plugins.find import find
from repass.plugins.options import resolve
from repass.plugins.spec import parse_spec
from repass.workers.requests import Requests


def decode_command(arguments: Namespace) -> None:
    if arguments.help:
        print_help(arguments, "decoder", arguments.decoder)
        return
    if not (arguments.decoder and arguments.input and arguments.output):
        usage = arguments.parser.usage
        raise RepassError(f"give a decoder, its input and -o, in that order: {usage}")
    format = output_format(arguments.output, arguments.to)
    spec, locate = parse_spec("decoder", arguments.decoder), locator(arguments)
    options = spec.options | options_for(find("decoder", spec.use), arguments)
    component = Component(None, spec.use, resolve("decoder", spec.use, options, locate, ["root"]))
    decoding = built_decoder(
        component, runtime := Runtime(requests=Requests.beside(arguments.output))
    )
    weights = decoding.start(arguments.weights and locate(arguments.weights))
    inputs = [locate(path) for path in arguments.input]
    if decoding.audio:
        given = read_audio_input(inputs)
    elif len(inputs) > 1:
        raise RepassError(f"'{spec.use}' reads one file of text, not {len(inputs)}.")
    else:
        given = read_text_input(inputs[0], arguments.format)
    fitted = FittedDecoding(use=spec.use, component=component, weights={SOLE: weights})
    nbest = fitted.transform_one(given.nbest, runtime)
    listing = in_language(Listing(nbest, given.references), arguments.language)
    write_listing(listing, arguments.output, format)
    log.info("Wrote %d hypotheses for %d segments.", len(nbest.texts), len(nbest))
