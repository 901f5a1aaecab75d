from pathlib import Path

import pytest

from noron import NoronError
from noron.kernels.compiler.windows import load_cpp_runtime


@pytest.mark.parametrize("absent", [0, 1, 2])
def test_the_cpp_runtime_is_the_computers_own_or_scikit_learns_or_is_asked_for(absent, monkeypatch):
    tried = []

    def load(library):
        tried.append(Path(library).parts[-3:])
        if len(tried) <= absent:
            raise FileNotFoundError(library)

    monkeypatch.setattr("ctypes.CDLL", load)
    if absent == 2:
        with pytest.raises(NoronError, match=r"Visual C\+\+ Redistributable\. Install it"):
            load_cpp_runtime()
    else:
        load_cpp_runtime()
    assert tried == [("msvcp140.dll",), ("sklearn", ".libs", "msvcp140.dll")][: absent + 1]
