"""DMX's errors and notes keep their codes on the way out, so that no part of them is left in English."""

import json
import zipfile

import pytest

from noron import DmxSession
from noron.errors import DmxError
from noron.messages import speaking


@pytest.mark.parametrize(
    ("script", "vietnamese"),
    [
        ("SELECT Result FROM", "Ở đây cần một tên hoặc MINING, nhưng lại gặp chỗ kết thúc câu lệnh."),
        ("SELECT Result FROM Tern", "Không có mô hình khai phá 'Tern'. Có phải bạn muốn nói 'Term'?"),
        ("SELECT Result * 2 FROM Term", "'*' cần các số, không phải văn bản và số."),
        ("SELECT Shif FROM Students.CASES", "Students.CASES không có cột 'Shif'. Có phải bạn muốn nói 'Shift'?"),
    ],
)
def test_an_error_is_wholly_in_vietnamese(term, script, vietnamese):
    with pytest.raises(DmxError) as caught:
        term.execute(script)
    with speaking("vi"):
        assert caught.value.reason.worded() == vietnamese


@pytest.mark.parametrize("as_text", [False, True])
def test_an_export_s_sources_are_messages_even_if_saved_as_text(tmp_path, as_text):
    (path := tmp_path / "a.csv").write_text("id,mark\n1,5\n2,7\n")
    DmxSession(tmp_path / "first", {"A": path}, folder=tmp_path).execute("""
        CREATE MINING STRUCTURE S (Id LONG KEY, Mark LONG CONTINUOUS);
        INSERT INTO S (Id, Mark) OPENQUERY(A, 'SELECT id, mark FROM a');
        EXPORT MINING STRUCTURE S TO 'new.zip' WITH DEPENDENCIES""")
    with zipfile.ZipFile(tmp_path / "new.zip") as new, zipfile.ZipFile(tmp_path / "old.zip", "w") as old:
        for name in new.namelist():
            data = new.read(name)
            if name.endswith(".json"):
                data = json.dumps(json.loads(data) | {"sources": {"A": "the file 'a.csv'"}})
            old.writestr(name, data)

    [result] = DmxSession(tmp_path / "second", folder=tmp_path).steps(
        f"IMPORT FROM '{'old' if as_text else 'new'}.zip'"
    )

    assert result.notes[0] == "The source 'A' was the file 'a.csv'."
    with speaking("vi"):
        assert result.notes[0].worded() == "Nguồn 'A' là tệp 'a.csv'."
