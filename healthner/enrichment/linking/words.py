"""The words by which a mention is compared with a name: stems, in any order, without function words."""

import re
from functools import lru_cache

import Stemmer

from healthner.text.normalization import fold_case_and_accents
from healthner.text.tokenization import split_words

_STEMMER = Stemmer.Stemmer("english")  # it also removes Spanish plurals
_POSSESSIVE = re.compile(r"['’´]s\b|&amp;", re.IGNORECASE)
_FUNCTION_WORDS = frozenset(
    """
    the an of in on at to for from with and or by my your his her their our is are was were be been being have has had
    el la los las un una unos unas de del al en por para con y mi mis su sus
    """.split()  # noqa: SIM905
)
# The first word of each group replaces the others.
_SYNONYM_GROUPS = """
    pain ache aches aching achy achey sore soreness hurt hurts hurting
    decreased reduced diminished lowered
    loss lost lose losing
    abdominal abdomen belly tummy
    problem problems issue issues trouble
    tumor tumour tumours
    1 uno one
    2 ii dos two
    3 iii
    4 iv
"""
_SYNONYMS = {word: words[0] for words in map(str.split, _SYNONYM_GROUPS.splitlines()) for word in words}


# The stemmer would merge each with a word for another concept: suicide, irritation.
_UNSTEMMED = {"suicidal": "suicidal", "suicidality": "suicidal", "irritable": "irritable", "irritability": "irritable"}


@lru_cache(maxsize=1 << 17)
def _stem_word(word: str) -> str | None:
    """Function words are found before accents are folded: "uñas" is not "unas"."""
    folded = fold_case_and_accents(word)
    if not folded.isalnum() or word.lower() in _FUNCTION_WORDS:
        return None
    return _UNSTEMMED.get(folded) or str(_STEMMER.stemWord(_SYNONYMS.get(folded, folded)))


def list_stems(text: str) -> list[str]:
    """Return the distinct stems, sorted."""
    text = _POSSESSIVE.sub(" ", text)
    return sorted({stem for start, end in split_words(text) if (stem := _stem_word(text[start:end]))})


# Words of degree and time. A mention that adds them to a name denotes the same concept.
MODIFIERS = frozenset(
    list_stems(
        """
        a i e o very so too really super extreme severe mild slight moderate terrible horrible awful bad worse worst
        intense serious debilitating unbearable excruciating significant strong big deep major minor massive huge little
        bit some lot lots alot more much always often sometimes constant occasional frequent sudden random continuous
        ongoing persistent acute chronic recurrent daily initial early late first last few couple several all every per
        time times day days week weeks wks month months year years hour hours morning beginning start went gone away
        after about only just still feel feeling felt get got getting increase worsened new undiagnosed untreated
        suspected related episode episodes bout bouts flare outbreak epidemic pandemic case cases symptom symptoms left
        right muy grave graves leve leves severo severa fuerte fuertes intenso intensa moderado moderada agudo aguda
        cronico cronica brote episodio caso casos sintoma sintomas pandemia epidemia derecho derecha izquierdo izquierda
        avanzado avanzada
        """
    )
)
# Also words of dose, form and route, for drugs only: oral acyclovir is acyclovir, but oral cancer is not any cancer.
DRUG_MODIFIERS = MODIFIERS.union(
    list_stems(
        """
        mg mcg g ml iu dose doses dosage tablet tablets pill pills capsule capsules cream gel ointment spray drops patch
        injection infusion oral topical intranasal intravenous iv po im inhaled nebulised nebulized vaginal xr er sr xl
        generic hourly therapy treatment medication meds
        """
    )
)
# A mention that adds one of these to a name denotes something else: "no fever", "anti-anxiety", "flu vaccine".
CONTRADICTIONS = frozenset(
    list_stems(
        """
        no not non never without free lack zero less negative anti pre post pseudo risk fear vaccine shot jab test
        screening survivor inhibitor blocker antagonist allergy deficiency resistance withdrawal like t
        sin ni libre riesgo miedo vacuna prueba deficit resistencia
        """
    )
)
