"""The Flair side of beside_flair.py. It runs in a separate environment, and does not import healthner."""

import json
import re
import sys
import time
from pathlib import Path

import flair
import torch
from flair.data import Corpus, Dictionary, Sentence
from flair.embeddings import FlairEmbeddings, TransformerWordEmbeddings
from flair.models import LanguageModel, SequenceTagger
from flair.trainers import ModelTrainer
from flair.trainers.language_model_trainer import LanguageModelTrainer, TextCorpus


def train_language_models(job, directory):
    """Train a small character model in each direction, and save Flair's embeddings of a few tweets."""
    lines = [" ".join(words) for words, _ in job["train"][:300]]
    (directory / "text/train").mkdir(parents=True)
    for name, split_lines in (("train/part", lines), ("valid.txt", lines[:30]), ("test.txt", lines[:30])):
        (directory / "text" / name).write_text("\n".join(split_lines))
    characters = Dictionary()
    for character in sorted({"\n", *"".join(lines)}):
        characters.add_item(character)
    for direction, is_forward in (("forward", True), ("backward", False)):
        model = LanguageModel(characters, is_forward, hidden_size=32, nlayers=1)
        trainer = LanguageModelTrainer(model, TextCorpus(directory / "text", characters, is_forward))
        trainer.train(directory / direction, sequence_length=50, mini_batch_size=10, max_epochs=1, num_workers=0)
        sentences = [Sentence(text.split()) for text in job["test"][:20]]
        FlairEmbeddings(str(directory / direction / "best-lm.pt")).embed(sentences)
        torch.save([torch.stack([token.embedding for token in s]) for s in sentences], directory / f"{direction}.pt")


def benchmark_tagger(job, directory):
    train = [Sentence(words) for words, _ in job["train"]]
    for sentence, (_, spans) in zip(train, job["train"], strict=True):
        for first, stop, label in spans:
            sentence[first:stop].add_label("ner", label)
    corpus = Corpus(train, [], [], sample_missing_splits=False)
    embeddings = TransformerWordEmbeddings(job["encoder"], layers="-1", subtoken_pooling="first", fine_tune=True)
    tagger = SequenceTagger(embeddings, corpus.make_label_dictionary("ner"), "ner", hidden_size=256, tag_format="BIO")
    start = time.perf_counter()
    settings = {"learning_rate": job["learning_rate"], "mini_batch_size": 4, "max_epochs": job["epochs"]}
    ModelTrainer(tagger, corpus).fine_tune(
        directory / "flair", save_final_model=False, reduce_transformer_vocab=True, **settings
    )
    training_seconds = time.perf_counter() - start

    def time_prediction(texts, batch_size):
        start, sentences = time.perf_counter(), [Sentence(text.split()) for text in texts]
        tagger.predict(sentences, mini_batch_size=batch_size)
        return time.perf_counter() - start, sentences

    tagger.eval()
    batch_size = min((8, 32), key=lambda batch_size: time_prediction(job["test"][:128], batch_size)[0])
    tagging_seconds, sentences = time_prediction(job["test"], batch_size)
    word_offsets = ([match.span() for match in re.finditer(r"\S+", text)] for text in job["test"])
    spans = [
        [[offsets[span[0].idx - 1][0], offsets[span[-1].idx - 1][1], span.tag] for span in sentence.get_spans("ner")]
        for offsets, sentence in zip(word_offsets, sentences, strict=True)
    ]
    return {"training_seconds": training_seconds, "tagging_seconds": tagging_seconds, "spans": spans}


def main():
    directory = Path(sys.argv[1])
    job = json.loads((directory / "job.json").read_text())
    flair.set_seed(job["seed"])
    train_language_models(job, directory)
    (directory / "flair.json").write_text(json.dumps(benchmark_tagger(job, directory)))


if __name__ == "__main__":
    main()
