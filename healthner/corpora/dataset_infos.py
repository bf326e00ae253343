"""The licence, credit, citation and label definitions of each built-in corpus."""

from healthner.storage.dataset_manifest import DatasetInfo

SOCIALDISNER_INFO = DatasetInfo(
    name="SocialDisNER",
    language="es",
    license="cc-by-4.0",
    credit="Labelled by medical experts for the SocialDisNER task (Gasco et al., SMM4H 2022; "
    "https://doi.org/10.5281/zenodo.6359365).",
    citation="""@inproceedings{gasco2022socialdisner,
  title = {The {SocialDisNER} shared task on detection of disease mentions in health-relevant content from social
           media: methods, evaluation, guidelines and corpora},
  author = {Gasco Sánchez, Luis and Estrada Zavala, Darryl and Farré-Maduell, Eulàlia and Lima-López, Salvador and
            Miranda-Escalada, Antonio and Krallinger, Martin},
  booktitle = {Proceedings of the Seventh Workshop on Social Media Mining for Health Applications},
  pages = {182--189},
  year = {2022},
}""",
    label_definitions={"ENFERMEDAD": "a disease, in lay or in medical words"},
)
_METS_COV_LABEL_DEFINITIONS = {
    "Disease": "a named illness, infection or disorder",
    "Symptom": "a complaint or a sign that a person feels or shows",
    "Drug": "a medicine, by its generic name, its brand or its class",
    "Vaccine-related": "a vaccine, by its name, its maker or its kind",
    "Person": "a named person",
    "Location": "a named place",
    "Organization": "a named company, agency or other institution",
}
SAMPLE_INFO = DatasetInfo(
    name="healthner's sample",
    language="en",
    credit="Invented tweets, model-written and model-labelled. Scores on them are no benchmark.",
    label_definitions=_METS_COV_LABEL_DEFINITIONS,
)
METS_COV_INFO = DatasetInfo(
    name="METS-CoV",
    language="en",
    license="apache-2.0",
    credit="Labelled by the METS-CoV team (Zhou et al., NeurIPS 2022; https://github.com/YLab-Open/METS-CoV).",
    citation="""@inproceedings{zhou2022metscov,
  title = {{METS-CoV}: A Dataset of Medical Entity and Targeted Sentiment on {COVID-19} Related Tweets},
  author = {Zhou, Peilin and Wang, Zeqiang and Chong, Dading and Guo, Zhijiang and Hua, Yining and Su, Zichang and
            Teng, Zhiyang and Wu, Jiageng and Yang, Jie},
  booktitle = {Advances in Neural Information Processing Systems},
  year = {2022},
}""",
    label_definitions=_METS_COV_LABEL_DEFINITIONS,
)
BEAR_INFO = DatasetInfo(
    name="BEAR",
    language="en",
    license="cc-by-sa-4.0",
    credit="Spans labelled by the annotators of BEAR (Wührl and Klinger, LREC 2022). The split is healthner's, and "
    "the types Disease, Symptom, Drug and Vaccine-related are model-labelled.",
    citation="""@inproceedings{wuehrl2022bear,
  title = {Recovering Patient Journeys: A Corpus of Biomedical Entities and Relations on {T}witter ({BEAR})},
  author = {Wührl, Amelie and Klinger, Roman},
  booktitle = {Proceedings of the Thirteenth Language Resources and Evaluation Conference},
  year = {2022},
}""",
    label_definitions={
        "medC": "a medical condition: a disease or a symptom",
        "treat_drug": "a drug",
        "treat_therapy": "any other treatment, including most vaccines",
        **{label: _METS_COV_LABEL_DEFINITIONS[label] for label in ("Disease", "Symptom", "Drug", "Vaccine-related")},
    },
)
