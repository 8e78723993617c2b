import re
from pathlib import Path

import pytest

from flawline import InputError
from flawline.casting import CastingRecipe
from flawline.connector import ConnectorRecipe
from flawline.weld import WeldRecipe


def load(tmp_path, text, kind=CastingRecipe):
    (tmp_path / "r.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return kind.load(tmp_path / "r.toml")


@pytest.mark.parametrize("kind", [CastingRecipe, WeldRecipe, ConnectorRecipe])
def test_the_template_is_the_defaults_and_stands_in_the_docs(tmp_path, kind):
    template = kind().to_toml()
    assert load(tmp_path, template, kind) == kind()
    assert template in (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")


def test_a_recipe_from_notepad(tmp_path):
    assert load(tmp_path, "\ufeffformat = 1\r\nmm_per_px = 0.25\r\n").mm_per_px == 0.25


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mm_per_pix = 1", "Did you mean 'mm_per_px'"),
        ("[casting]\nmin_views = 1", "The keys are"),
        ("mm_per_px = 0,25", "line 1"),
        ("mm_per_px = nan", "mm_per_px is nan"),
        ("format = 2", "format is 2"),
        ("review_score = 0.99", "above reject_score"),
        ("min_views = 1".encode("utf-16"), "Save it as UTF-8"),
        ("method = 'paper'\nblock = 'b.json'", "{folder}/b.json"),
    ],
)
def test_a_wrong_recipe_says_why(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message.replace("{folder}/b.json", str(tmp_path / "b.json")))):
        load(tmp_path, text)
