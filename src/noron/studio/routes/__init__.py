"""One module a part of the studio. Each has a ``router``, and may have a ``warm_up`` that loads its kernels."""
