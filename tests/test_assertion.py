import pytest
from helpers import parse_annotated_text, write_file
from hypothesis import given
from hypothesis import strategies as st

from healthner import Span
from healthner.enrichment.assertion.classifier import AssertionClassifier
from healthner.enrichment.assertion.triggers import DEFAULT_TRIGGERS_FILE
from healthner.errors import InvalidOptionError, RecipeError

CLASSIFIER = AssertionClassifier()
# In a case, a mention is [text](EXPECTED), where the expected value starts with that letter.
ASSERTION_CASES = """
no [fever](n), tested negative for [covid](n)
Tested neg for [flu](n) but I do have [strep](p)
I'm officially [cancer](n) free! #[Cancer](n)Free
not [cancer](p)-free yet
The doctor ruled out [pneumonia](n) and [flu](n)
[Meningitis](n) was ruled out, it's a [migraine](p)
my [covid](n) test came back negative
can't sleep because of the [cough](p)
This [flu](p) is no joke. No joke, [covid](p) is rough
the [headache](p) won't go away
No [fever](n), [cough](n) or [chills](n), just a [rash](p)
no [fever](n) and a terrible [cough](p)
no [fever](n), [cough](p) is worse
no taste, no smell, [fever](p)
no sleep, [headache](p)
No, [asthma](p) is real
there is no cure for [lupus](p)
no [flu](p) vaccine this year
I don’t even have [diabetes](n)
I DO NOT HAVE [COVID](n)
never had [measles](n) 😷 [mumps](p) was enough
it's [flu](p), not [covid](n)
not only [asthma](p)
[lipoedema](p) is not [obesity](p), and this is not a [cold](n)
no response to [epi](p) or [antihistamines](p)
no [fever](n) #[flu](p)
I can't live without [ibuprofen](p)
[ibuprofen](p) doesn't help my [back pain](p)
no [nausea](n) &amp; no [fever](n) https://t.co/no [rash](p)
denies [chest pain](n) on exertion, [nausea](n) or [vomiting](n)
I think I have [covid](u). Is it [flu](u)?
I don't think I have [covid](u)
I don't think it's [flu](u)
they can't rule out [sepsis](u), and [stroke](u) has not been ruled out
hope I don't have [mono](u)
no tengo [fiebre](n) ni [tos](n), pero sí [diarrea](p)
sin [fiebre](n) desde ayer
di negativo en [covid](n)
la prueba de [covid](n) salió negativa
por fin libre de [cáncer](n)
no es [covid](n), es [gripe](p)
no puedo dormir por la [tos](p)
el [asma](p) no tiene cura
no solo tengo [ansiedad](p)
con o sin [covid](p)
la [epilepsia](p) no es una [enfermedad mental](p)
creo que tengo [gripe](u)
no se descarta [neumonía](u)
"""
EXPERIENCER_CASES = """
I have [asthma](s)
my mom has [cancer](o) and I have [anxiety](s)
My son's [eczema](o) is back
[Flu](s) again for me
[Measles](u) spreads fast among children
I know people with [lupus](u)
Dad is home. Still has a [cough](o)
no tengo [fiebre](s)
a mi madre le dio [covid](o)
la [diabetes](u) afecta a millones de personas
"""


def classify_case(case, classifier=CLASSIFIER):
    record = parse_annotated_text(case)
    spans = [Span(span.start, span.end, "Disease") for span in record.spans]
    return [span.label for span in record.spans], classifier.classify_spans(record.text, spans)


@pytest.mark.parametrize(
    ("cases", "position"), [(ASSERTION_CASES, 0), (EXPERIENCER_CASES, 1)], ids=["assertion", "who"]
)
def test_cases(cases, position):
    results = {case: classify_case(case) for case in cases.strip().splitlines()}
    actual = {case: [attributes[position][0] for attributes in result] for case, (_, result) in results.items()}
    assert actual == {case: expected for case, (expected, _) in results.items()}


def test_free_negates_only_a_condition():
    assert CLASSIFIER.classify_spans("get your jab free", [Span(9, 12, "Vaccine-related")])[0][0] == "present"


def test_language_can_be_fixed():
    assert classify_case("sin [covid](n)", AssertionClassifier(language="en"))[1][0][0] == "present"
    with pytest.raises(InvalidOptionError, match="en, es"):
        AssertionClassifier(language="fr")


def test_edited_triggers_apply():
    content = DEFAULT_TRIGGERS_FILE.read_text() + "fr:\n  negated_phrase: [pas de, sans]\n  self: [j'ai]\n"
    classifier = AssertionClassifier(write_file("triggers.yaml", content))
    assert classify_case("j’ai pas de [fièvre](n)", classifier)[1] == [("negated", "self")]


@pytest.mark.parametrize(
    ("content", "expected_text"),
    [
        ("", "each language code"),
        ("en:\n  negated: [no]\n", "'negated' is not one of"),
        ("en:\n  self: i\n", "self is not a list"),
        ("en:\n  self: [a|b]\n", "outside them"),
        ("en:\n  max_modifiers: many\n", "not an integer"),
        ("en:\n  self: [a\n  other: b: c\n", "line 3"),
        (f"en:\n  self: [{'(a|b) ' * 40}]\n", "combinations"),
    ],
)
def test_malformed_triggers_are_explained(content, expected_text):
    with pytest.raises(RecipeError, match=expected_text):
        AssertionClassifier(write_file("triggers.yaml", content))


WORDS = ["no", "or", ",", "free", "i", "\ue000", "\ue001", "\0", "@a", "https://a.b/", "&amp;", "test", "İ", "😷", " "]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), min_size=1).map(" ".join).filter(bool), st.data())
def test_each_span_gets_one_result(text, data):
    starts = data.draw(st.lists(st.integers(0, len(text) - 1), max_size=6))
    spans = sorted(Span(start, data.draw(st.integers(start + 1, len(text))), "Drug") for start in starts)
    assert len(CLASSIFIER.classify_spans(text, spans)) == len(spans)
