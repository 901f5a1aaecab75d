import unicodedata

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

import noron
from noron import NoronError
from noron.models.columns.lexicon import fit_lexicons
from noron.models.columns.ngrams import Ngrams

AS_TEXT = {"kinds": {"Remark": "text"}}
PHRASES = [
    ["hay nghỉ học", "chậm tiếp thu", "thường quên bài tập", "mất tập trung", "lười đọc sách"],
    ["có cố gắng", "cần ôn thêm", "tạm ổn", "đôi khi sai sót", "tiến bộ dần"],
    ["rất chăm chỉ", "tiếp thu nhanh", "bài làm xuất sắc", "hay phát biểu", "đọc sách nhiều"],
]
FILLER = [
    "em",
    "trong lớp",
    "học kỳ này",
    "môn toán",
    "theo cô",
    "gia đình lưu ý",
    "nói chung",
    "buổi sáng",
    "tuần qua",
]


def remarks(rows=300, seed=0):
    """Synthetic remarks, a third of whose phrases are drawn without regard to the pupil. A tenth are blank."""
    random = np.random.default_rng(seed)
    levels, texts = random.integers(0, 3, rows), []
    for level in levels:
        said = [random.choice(PHRASES[level if random.random() < 0.67 else random.integers(3)]) for _ in range(3)]
        texts.append(
            ", ".join(random.permutation([*said, *random.choice(FILLER, 3)])) if random.random() < 0.9 else None
        )
    grades, marks = np.array(["Yếu", "Khá", "Giỏi"])[levels], 2 * levels + random.normal(4, 0.5, rows)
    return pl.DataFrame({"Remark": texts, "Height": random.normal(size=rows), "Grade": grades, "Mark": marks})


def hashes(text):
    return {*Ngrams.of(pl.Series([text])).hashes.tolist()}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    noron.train(remarks(), "Grade", ignore="Mark", **AS_TEXT).save(path := tmp_path_factory.mktemp("text") / "a.noron")
    return noron.load(path)


def test_it_does_as_well_as_tf_idf_with_logistic_regression(model):
    old, new = (rows.fill_null("") for rows in (remarks(), remarks(1500, seed=1)))
    peer = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(old["Remark"], old["Grade"])

    ours = model.evaluate(new).scores[0].network
    assert ours.log_loss < 1.03 * log_loss(new["Grade"], peer.predict_proba(new["Remark"]))
    assert model.scores[0].network.accuracy == pytest.approx(ours.accuracy, abs=0.06)
    assert model.evaluate(remarks()).held_out


@pytest.mark.parametrize("options", [{}, {"hidden": 3}, {"recipe": "microsoft"}], ids=str)
@pytest.mark.parametrize("target", ["Mark", ["Mark", "Grade"]], ids=str)
def test_every_recipe_learns_from_it(options, target, tmp_path):
    noron.train(remarks(), target, ignore=["Grade"] * (target == "Mark"), **options, **AS_TEXT).save(
        tmp_path / "a.noron"
    )
    assert noron.load(tmp_path / "a.noron").evaluate(remarks(500, seed=1)).scores[0].network.r2 > 0.35


@pytest.mark.parametrize("copies", [1, 3])
def test_words_that_tell_nothing_do_not_flatter_the_score(copies):
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice([*"abcdefghiklmnop"], (500, 6))]
    rows = pl.DataFrame({"Remark": [" ".join(random.choice(words, 12)) for _ in range(300)], "y": random.random(300)})
    assert noron.train(pl.concat([rows] * copies), "y", **AS_TEXT).scores[0].network.r2 < 0.04


def test_later_rows_are_read_by_a_model_of_the_earlier_alone():
    rows = remarks(500).with_columns(Year=2020 + pl.int_range(500) // 100).drop("Grade")
    is_late = pl.col("Year") == 2024
    rows = rows.with_columns(Remark=pl.when(is_late).then(pl.col("Remark").str.reverse()).otherwise("Remark"))
    assert noron.train(rows, "Mark", time="Year", **AS_TEXT).scores[0].network.r2 < 0.15


def test_the_linear_model_is_weighted_ridge_regression():
    rows, weights = remarks().drop_nulls(), np.random.default_rng(0).uniform(0.2, 2, 300)
    texts, weights, marks = rows["Remark"], weights[: len(rows)], rows["Mark"].to_numpy()
    lexicon = next(fit_lexicons(texts, marks[:, None], weights, np.arange(len(rows)), (3.0,)))

    matrix = lexicon.features(Ngrams.of(texts), len(rows)).toarray()
    expected = Ridge(3.0).fit(matrix, marks, weights).predict(matrix)
    np.testing.assert_allclose(lexicon.scores(texts)[:, 0], expected, atol=0.08)


def test_accents_match_however_they_are_stored_and_even_if_left_out(model):
    assert hashes("Rất CHĂM, đọc") == hashes(unicodedata.normalize("NFD", "rất chăm đọc")) > hashes("rat cham doc")
    assert hashes("chăm") != hashes("chậm")
    typed = pl.DataFrame({"Remark": ["rat cham chi, bai lam xuat sac", "hay nghi hoc, mat tap trung"], "Height": 0.0})
    assert model.predict(typed)["Grade_predicted"].to_list() == ["Giỏi", "Yếu"]


def test_the_hash_is_plain_arithmetic_that_saved_models_can_rely_on():
    def expected(value, is_word):
        for _ in range(2):
            value %= 2**64
            value = (value ^ value >> 32) * 0xBF58476D1CE4E5B9 % 2**64
        return value >> 33 << 1 | is_word

    base = 0x100000001B3
    assert hashes("A") == {expected(97 * base**2, 1), expected(32 * base**2 + 97 * base + 32, 0)}


def test_a_text_is_read_alike_whatever_stands_beside_it(model):
    odd = [None, "", "...", "\u0301", "a \u0301 \u0301b", "好学生 👍", "x" * 5000, "\0", "tạm ổn"]
    rows = pl.DataFrame({"Remark": odd, "Height": 0.0})
    alone = pl.concat(model.predict(rows[row]) for row in range(len(odd)))
    np.testing.assert_allclose(model.predict(rows)["Grade_probability"], alone["Grade_probability"], rtol=1e-5)


@pytest.mark.parametrize(("people", "is_kept"), [(2, False), (3, True)])
def test_what_few_people_wrote_has_no_weight_and_no_word_is_saved(people, is_kept, tmp_path):
    rows = remarks().with_columns(Pupil=pl.int_range(300) // 5, Remark=pl.col("Remark").fill_null("em"))
    rows = rows.with_columns(
        Remark=pl.col("Remark") + pl.when(pl.col("Pupil") < people).then(pl.lit(" zwjqzw")).otherwise(pl.lit(""))
    )
    model = noron.train(rows, "Mark", group="Pupil", ignore="Grade", hidden=0, **AS_TEXT)
    model.save(tmp_path / "a.noron")

    assert bool(hashes("zwjqzw") & {*np.frombuffer(model.description.inputs[0].lexicon.hashes, "<u4")}) == is_kept
    assert not any(word.encode() in (tmp_path / "a.noron").read_bytes() for word in ("zwjqzw", "chăm", "tuần"))


def test_names_read_as_text_still_say_who():
    random = np.random.default_rng(0)
    given = ["".join(letters).title() for letters in random.choice([*"abcdeghiklmnop"], (60, 6))]
    names, marks = np.repeat([f"Nguyễn Văn {name}" for name in given], 5), random.normal(size=60).repeat(5)
    rows = pl.DataFrame({"Name": names, "x": random.normal(size=300), "Mark": marks + random.normal(0, 0.2, 300)})
    assert noron.train(rows, "Mark", kinds={"Name": "text"}).scores[0].network.r2 < 0.1


def test_explanations_take_it_as_one_column(model):
    rows = remarks(5, seed=2)
    explained = model.explain(rows, "Giỏi")

    assert model.importance()["column"].to_list() == ["Remark", "Height"]
    assert explained.columns == ["outcome", "baseline", "Remark", "Height", "prediction"]
    np.testing.assert_allclose(explained["prediction"], model.predict(rows)["Grade_probability_Giỏi"], atol=1e-5)
    assert model.favors("Giỏi", "Yếu").filter(favors="Giỏi")["value"][0] == "worded like Giỏi"
    typed = model.what_if().forecast({"Remark": "rất chăm chỉ, hay phát biểu"}).probabilities
    assert max(typed, key=typed.get) == "Giỏi"


def test_it_is_suggested_for_prose_and_not_for_codes():
    rows = remarks(100).with_columns(Code=pl.format("HS{}", pl.int_range(100)))
    [note] = [note for note in noron.train(rows, "Grade", hidden=0).description.notes if "=text" in note]
    assert '--kind "Remark=text"' in note


def test_what_cannot_be_done_is_refused(model, tmp_path):
    with pytest.raises(NoronError, match="free text in 'Remark'"):
        noron.to_sql(model, dialect="sqlite", table="pupils")
    with pytest.raises(NoronError, match="free text in 'Remark'"):
        noron.to_onnx(model, tmp_path / "a.onnx")
    with pytest.raises(NoronError, match="not predicted"):
        noron.train(remarks(), "Remark", **AS_TEXT)


@pytest.mark.parametrize("written", [0, 2, 3, 4, 12])
def test_a_column_that_is_nearly_all_blank_does_no_harm(written):
    rows = remarks(60).with_columns(Remark=pl.when(pl.int_range(60) < written).then(pl.lit("hay nghỉ học")))
    model = noron.train(rows, "Grade", **AS_TEXT)
    assert ("Remark" in model.description.columns) == (written >= 3)
    assert model.scores[0].network.accuracy > 0.8
    assert model.importance()["column"][0] == "Mark"


def test_a_search_reads_text_too():
    search = noron.tune(remarks().drop("Grade"), "Mark", trials=2, **AS_TEXT)
    assert 0.2 < search.model.scores[0].network.r2 < 0.85


def test_a_history_reads_last_years_remark():
    rows = remarks(500).with_columns(Pupil=pl.format("HS{}", pl.int_range(500) // 5), Year=2020 + pl.int_range(500) % 5)
    rows = rows.with_columns(pl.col("Mark").shift(1).fill_null(6)).drop("Grade")
    model = noron.train(rows, "Mark", group="Pupil", time="Year", ahead=1, **AS_TEXT)
    assert model.importance()["column"][0] == "Remark, last year"
    assert model.predict(rows).height == 100


def test_a_map_has_no_target_to_read_text_by_and_leaves_it_out():
    assert "Remark: it holds free text" in str(noron.cluster(remarks(100), **AS_TEXT))
