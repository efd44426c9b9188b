"""The `explore` command."""

from typing import Annotated

from synwalk.cli.output import ModelPath, Work, declare_option, print_message


def explore(
    model: ModelPath,
    port: Annotated[int, declare_option("N", "The TCP port; 0 is any free one.")] = 8737,
    work: Work = None,
) -> None:
    """Serve a web page for exploring a model and its corpus, to this computer only."""
    from synwalk.explorer.app import open_server  # Flask is optional

    server = open_server(model, work, port)
    print_message(f"Open http://127.0.0.1:{server.port}/ in a browser. Ctrl-C stops it.")
    server.serve_forever()
