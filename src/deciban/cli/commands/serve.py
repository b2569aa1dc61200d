"""`deciban serve`."""

import json
from contextlib import suppress
from typing import Annotated

from deciban.cli.commands.cases import DEFAULT_CASEBOOK, CasebookOption
from deciban.cli.options import ModelArgument, ModelOptions
from deciban.cli.output import JsonOption
from deciban.cli.parameters import Option
from deciban.core.errors import DecibanError, import_extra


def command(
    model: ModelArgument,
    *,
    host: Annotated[
        str,
        Option(
            metavar="ADDRESS",
            help="Off loopback, only the stateless interview is served, never the casebook.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        Option(metavar="N", min=0, max=65535, help="By default the first free from 8000."),
    ] = None,
    casebook: CasebookOption = None,
    no_casebook: Annotated[bool, Option("--no-casebook", help="Store no cases.")] = False,
    allow_origin: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Let this site call the stateless API. Repeatable."),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the page.")] = False,
    changes: ModelOptions,
    output: JsonOption,
) -> None:
    """Run the interview in a browser, and serve its JSON API. Ctrl-C stops it.

    Example: `deciban serve voight-kampff`
    """
    import threading
    import webbrowser

    for module in ("fastapi", "uvicorn", "httptools"):
        import_extra(module, "web")
    from deciban.views.blocks import harmless
    from deciban.web import ServedModel, create_app, server
    from deciban.web.guard import is_loopback

    if casebook and no_casebook:
        raise DecibanError("Give --casebook or --no-casebook, not both.")
    served = ServedModel(lambda: changes.load(model), model, changes.actions)
    with server.listen(host, port) as listener, suppress(KeyboardInterrupt):
        address, url = listener.getsockname()[0], server.url_of(listener)
        local = is_loopback(address)
        path = (casebook or DEFAULT_CASEBOOK) if local and not no_casebook else None
        app = create_app(served, allow_origins=allow_origin or (), local=local, casebook=path)
        storage = f"Every answer is saved in {path}." if path else "No cases are stored."
        if not local:
            storage = (
                f"Anyone who can reach {address} may use it, so it serves only the stateless "
                f"interview. {storage}" + (f" {casebook} is not opened." if casebook else "")
            )
        if output.as_json:
            print(
                json.dumps({"url": url, "local": local, "casebook": path and str(path)}), flush=True
            )
        else:
            print(
                f"Serving {harmless(served.current().name)} at {url}", harmless(storage), sep="\n"
            )
            print("Press Ctrl-C to stop.", flush=True)
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run(app, listener)
