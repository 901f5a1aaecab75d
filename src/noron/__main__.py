"""The process around the ``noron`` command: Ctrl-C from its first moment, and a quick start and end."""

import gc
import os
import signal
import sys
import threading
from types import FrameType

_INTERRUPTED = 130
# Interrupted midway, an import may fail with some other error, and a callback from LLVM loses the exception.
_FRAGILE = "importlib._bootstrap", "llvmlite"


def run() -> None:
    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # A background job is to ignore it.
            signal.signal(signal.SIGINT, _interrupt)
        gc.set_threshold(*gc.get_threshold()[:2], 1000)  # Imports make little garbage, but many full searches for it.
        from noron.cli import main

        main()
    except KeyboardInterrupt:
        _stop()
    except SystemExit as leaving:
        if leaving.code == _INTERRUPTED:
            _stop()
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        gc.freeze()  # Or Python would search every library's objects for garbage on its way out.


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Raise KeyboardInterrupt, but not inside fragile code: then try again in a moment."""
    while frame and not any(name in frame.f_code.co_filename for name in _FRAGILE):
        frame = frame.f_back
    if not frame:
        raise KeyboardInterrupt
    threading.Timer(0.01, signal.raise_signal, [number]).start()


def _stop() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    print("Stopped.", file=sys.stderr, flush=True)
    os._exit(_INTERRUPTED)  # A thread may be deep in the compiler, and a normal exit would wait for it.


if __name__ == "__main__":
    run()
