"""The studio: noron in a browser. Python computes, in ``routes``, and the page draws, in ``static``.

Every request passes the ``guard``. What outlives a request is in one ``state.Studio``.
"""
