import unicodedata

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from course_lib import phrasebook
from course_lib.training import bleu
from course_lib.training.scores import signed_bleu

FRENCH = [target for _, target in phrasebook.pairs(30)]
CHINESE = ["一只黑狗睡在蓝色的垫子上。", "我的猫在厨房里。"]
SCRIPTS = {
    "Chinese": (CHINESE, "zh"),
    "Chinese with English words": (["我用 Python 和 NumPy 写代码", "他买了iPhone手机", "OK"], "zh"),
    "some Chinese, some French": (CHINESE + FRENCH[:6], "zh"),
    "Japanese": (["黒い犬が青いマットで寝ている。", "東京大学"], "char"),
    "Korean": (["검은 개가 파란 매트에서 잔다."], "char"),
    "Thai": (["หมาสีดำนอนบนเสื่อ"], "char"),
    "Lao": (["ໝາສີດຳນອນຢູ່"], "char"),
    "Khmer": (["ឆ្កែខ្មៅកំពុងដេក"], "char"),
    "Burmese": (["ခွေးနက်အိပ်နေသည်"], "char"),
    "Tibetan": (["ཁྱི་ནག་པོ་ཉལ་འདུག"], "char"),
    "French": (FRENCH, "13a"),
    "French with one Chinese line": (FRENCH + CHINESE[:1], "13a"),
    "English that quotes Chinese": (["The city of 北京 is very large."], "13a"),
    "Russian": (["Чёрная собака спит на синем коврике."], "13a"),
    "Hindi": (["काला कुत्ता नीली चटाई पर सोता है"], "13a"),
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_score_is_sacrebleu_s_with_the_tokenizer_for_the_script(script):
    references, tokenizer = SCRIPTS[script]
    assert bleu(references, references) == pytest.approx(100)
    flawed = [text[:3] + text[5:] for text in references]
    metric = sacrebleu.BLEU(tokenize=tokenizer)
    expected = metric.corpus_score(flawed, [references]).score
    assert 0 < expected < 100
    assert signed_bleu(flawed, references) == (expected, str(metric.get_signature()))


def test_chinese_worked_by_hand():
    shares = 5 / 6 * 4 / 5 * 3 / 4 * 2 / 3
    assert bleu(["我的猫在厨里"], ["我的猫在厨房"]) == pytest.approx(100 * shares**0.25)


def test_a_glossary_is_scored_on_the_runs_that_it_has():
    score, signature = signed_bleu(["chien", "chat", "tapis", "noir"], ["chien", "chat", "a", "b"])
    assert score == pytest.approx(50) and "eff:yes" in signature


def test_short_translations_of_long_references_still_score_nothing():
    assert bleu(["un chien"], ["un chien noir dort"]) == 0


@pytest.mark.parametrize("text", ["검은 개가 잔다", "un été très éloigné", "con chó màu đen"])
def test_the_way_that_accents_are_stored_does_not_count(text):
    assert bleu([text], [unicodedata.normalize("NFD", text)]) == pytest.approx(100)


@given(st.lists(st.text("aé. 犬のก개", max_size=12).filter(str.strip), min_size=1, max_size=4))
def test_any_references_score_100_against_themselves(references):
    assert bleu(references, references) == pytest.approx(100)
