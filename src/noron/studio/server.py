"""Listening on this computer alone."""

import logging
import secrets
import socket
import sys

import uvicorn

from noron.errors import NoronError
from noron.options import whole_number
from noron.studio.app import create_app
from noron.studio.state import Studio

# A browser keeps the language, the theme and unsent text for each port, so the same one is tried first every time.
_USUAL_PORT = 8642
_SECONDS_TO_END = 2
# A request takes the interpreter's lock many times, and would wait 5 ms each time while a job runs Python code.
_SECONDS_A_TURN = 0.0005


class _Uvicorn(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        logging.getLogger("uvicorn.error").setLevel(logging.CRITICAL)  # A request cut short by Ctrl-C is no error.
        await super().shutdown(sockets)


class Server:
    """Listens as soon as it is made, so its ``address`` may be opened before ``run`` begins to answer."""

    def __init__(self, studio: Studio, *, port: int | None = None, warm: bool = True) -> None:
        self.studio, self._socket = studio, _listen(port)
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        self.address = f"http://127.0.0.1:{port}/{token}/"
        config = uvicorn.Config(
            create_app(studio, token=token, port=port, warm=warm),
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=_SECONDS_TO_END,
        )
        self._server = _Uvicorn(config)

    def run(self) -> None:
        """Answer until Ctrl-C or ``stop``."""
        usual_turn = sys.getswitchinterval()
        sys.setswitchinterval(_SECONDS_A_TURN)
        try:
            self._server.run([self._socket])
        finally:
            self.studio.jobs.stop_all(_SECONDS_TO_END)
            sys.setswitchinterval(usual_turn)

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(port: int | None) -> socket.socket:
    whole_number(0, 65535).check(port=port or 0)
    try:
        listener = socket.create_server(("127.0.0.1", _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = (error.strerror or "").partition(" (")[0]
        raise NoronError("studio.cannot-listen", port=port, cause=cause) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each small answer waits 40 ms.
    return listener
