"""The explorer's server. Pages are rendered here, with no script, and Jinja escapes all text."""

import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path

from synwalk.errors import Error, OptionError, check_number, make_missing_extra_error

try:
    from flask import Flask, Response, render_template
    from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server
except ImportError:
    raise make_missing_extra_error("The explorer needs Flask", "explore") from None

from synwalk.explorer import parameters
from synwalk.explorer.parameters import TemplateVariables
from synwalk.explorer.state import ExplorerState
from synwalk.explorer.views import comparison, health, lists, neighbours, synonyms
from synwalk.model.pair_types import TENSOR_RELATIONS
from synwalk.query.term_rankings import RANKING_NAMES
from synwalk.retrieval.ranking import RANKER_NAMES
from synwalk.utils.files import PathLike
from synwalk.utils.table import format_cell

_HOST = "127.0.0.1"
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
    "frame-ancestors 'none'"
)
_PAGES: dict[str, tuple[str, Callable[[ExplorerState], TemplateVariables]]] = {
    "neighbours": ("/", neighbours.show_neighbours),
    "analogy": ("/analogy", neighbours.show_analogy),
    "terms": ("/phrases", lists.show_terms),
    "sentences": ("/sentences", lists.show_sentences),
    "documents": ("/search", lists.show_documents),
    "compare": ("/compare", comparison.show_comparison),
    "synonyms": ("/synonyms", synonyms.show_synonyms),
    "health": ("/health", health.show_health),
    "theory": ("/theory", health.show_theory),
}
"""By the name of its template, each page's URL and view."""
_DOWNLOADS: dict[str, Callable[[ExplorerState], Response]] = {
    "sentences.csv": lists.download_sentences,
    "compare.csv": comparison.download_table,
    "compare.svg": comparison.download_figure,
    "synonyms.csv": synonyms.download_synonyms,
}
_METHODS = ("GET", "POST")  # POST carries a review's check boxes; no request changes any state


class _SilentRequestHandler(WSGIRequestHandler):
    def log_request(self, *_: object, **__: object) -> None:
        pass


def open_server(path: PathLike, work: PathLike | None, port: int) -> BaseWSGIServer:
    """Return a server that listens on the loopback interface only. Port 0 is any free port."""
    try:
        listener = socket.create_server((_HOST, check_number("port", port, 0, 65_535)))
    except OSError as error:
        raise OptionError(f"Port {port} cannot be used: {error.strerror}. Try `port=0`.") from None
    with listener:
        app = create_app(Path(path), work)
        return make_server(
            _HOST,
            port,
            app,
            threaded=True,
            request_handler=_SilentRequestHandler,
            fd=listener.fileno(),
        )


def create_app(path: Path, work: PathLike | None) -> Flask:
    """Return the application for the model at `path`."""
    state, app = ExplorerState(path, work), Flask(__name__)
    app.config["TRUSTED_HOSTS"] = [_HOST, "localhost"]  # against DNS rebinding
    app.config["MAX_FORM_PARTS"] = 2 * parameters.MAX_ROW_COUNT
    app.jinja_env.filters |= {"cell": format_cell, "message": parameters.format_page_message}
    app.jinja_env.globals |= {
        "state": state,
        "model": state.model,
        "build_link": parameters.build_link,
        "update_link": parameters.update_link,
        "describe_comparison_form": partial(comparison.describe_comparison_form, state),
        "LABELS": parameters.CONTROL_LABELS,
        "MAX_ROW_COUNT": parameters.MAX_ROW_COUNT,
        "RANKERS": RANKER_NAMES,
        "RANKINGS": RANKING_NAMES,
        "RELATIONS": TENSOR_RELATIONS,
    }
    for name, (url, view) in _PAGES.items():
        app.add_url_rule(url, name, partial(_render_page, name, view, state), methods=_METHODS)
    for name, download in _DOWNLOADS.items():
        endpoint = name.replace(".", "_")
        app.add_url_rule(f"/{name}", endpoint, partial(download, state), methods=_METHODS)
    app.register_error_handler(Error, _report_error)
    app.after_request(_add_security_policy)
    return app


def _render_page(
    name: str, view: Callable[[ExplorerState], TemplateVariables], state: ExplorerState
) -> tuple[str, int]:
    try:
        return render_template(f"{name}.html", **view(state)), 200
    except Error as error:
        return render_template(f"{name}.html", error=error), 400


def _report_error(error: Error) -> Response:
    return Response(parameters.format_page_message(error), 400, mimetype="text/plain")


def _add_security_policy(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _CONTENT_SECURITY_POLICY
    return response
