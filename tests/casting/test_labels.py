import pytest

from flawline import InputError
from flawline.casting.labels import Box, read_boxes


@pytest.mark.parametrize(
    "text",
    [
        "view,x0,y0,x1,y1,flaw\n3,1.5,2,10,20,a\n",
        "\ufeffWheel 17\r\n\r\nView;X0;Y0;X1;Y1;Flaw\r\n3;1,5;2;10;20;a\r\n;;;;;\r\n",
        "flaw\tnote\ty1\tx1\ty0\tx0\tview\n a \tby the hub\t20\t10\t2\t1.5\t3.0",
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_boxes(tmp_path / "t.csv") == [Box(3, 1.5, 2, 10, 20, "a")]


@pytest.mark.parametrize(
    ("row", "message"),
    [("3,1,2,10", "y1 is ''"), ("3,1,5,2,10,20", "more cells"), ("3,30,2,10,20", "top left"), ("-1,1,2,3,4", "from 0")],
)
def test_a_wrong_row_is_named(tmp_path, row, message):
    (tmp_path / "t.csv").write_text(f"view,x0,y0,x1,y1\n0,1,1,2,2\n{row}\n")
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read_boxes(tmp_path / "t.csv")
