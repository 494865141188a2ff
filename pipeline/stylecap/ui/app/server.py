"""Puts the tabs together, and serves them to this machine alone."""

from collections.abc import Awaitable, Callable

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response

from stylecap.errors import StylecapError
from stylecap.ui.app.browsing import artifacts_tab, photos_tab
from stylecap.ui.app.captioning import captioning_tab
from stylecap.ui.app.context import APP_TEMPLATES, AppContext
from stylecap.ui.app.voting import voting_tab
from stylecap.ui.report.html import TEMPLATES

LOOPBACK = "127.0.0.1"
# Gradio's page names fonts and scripts on other hosts. This keeps the browser from asking for them.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
SHEETS = (TEMPLATES / "figures.css", APP_TEMPLATES / "app.css")
THEME = gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]).set(
    block_info_text_color="*neutral_500"  # the usual grey is too faint for a rubric
)


def serve(context: AppContext, port: int | None) -> None:
    with gr.Blocks(title="stylecap", analytics_enabled=False, delete_cache=(3600, 3600)) as page:
        gr.HTML("<h1>stylecap</h1>", padding=False)
        with gr.Tab("Caption"):
            captioning_tab(context)
        with gr.Tab("Photos") as tab:
            photos_tab(context, tab)
        with gr.Tab("Artifacts") as tab:
            artifacts_tab(context, tab)
        with gr.Tab("Vote") as tab:
            voting_tab(context, tab, page)
    middleware = [
        Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"]),
        Middleware(BaseHTTPMiddleware, dispatch=_with_policy),
    ]
    try:
        page.launch(
            server_name=LOOPBACK,
            server_port=port,
            share=False,
            ssr_mode=False,
            quiet=True,
            prevent_thread_lock=True,
            footer_links=[],
            run_history=False,  # or the browser would keep every photo that it was shown
            max_file_size="200mb",
            theme=THEME,
            css="".join(sheet.read_text(encoding="utf-8") for sheet in SHEETS),
            app_kwargs={"middleware": middleware},
        )
    except OSError as error:
        raise StylecapError(f"port {port or 7860} is taken: give --port another") from error
    print(f"Open {page.local_url} in a browser. Ctrl-C stops it.", flush=True)
    page.block_thread()


async def _with_policy(
    request: Request, serve: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await serve(request)
    response.headers["Content-Security-Policy"] = POLICY
    return response
