import io
import json
import os
import re
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from healthner import Record, Span, read_records, write_records
from healthner.cli.main import main
from healthner.errors import InvalidOptionError
from healthner.text.tag_schemes import encode_spans

ROOT = Path(__file__).parents[1]
ENCODER_FAMILIES = ("wordpiece", "bpe", "sentencepiece")
# Enough for a randomly initialized encoder to memorize TINY_SET.
FAST_TRAINING_FLAGS = (
    "--learning_rate",
    "3e-3",
    "--max_steps",
    "150",
    "--freeze_embeddings",
    "no",
    "--disable_tqdm",
    "true",
)
# Simulates an environment in which the package is not installed.
BLOCK_HEALTHNER_IMPORT = "import sys; sys.modules['healthner'] = None\n"
DISABLE_DATASET_VIEWER = "import datasets; datasets.config.USE_PARQUET_EXPORT = False\n"


def parse_annotated_text(annotated_text, tweet_id="1", **meta):
    """Return the record for a text such as `tengo [asma](Disease)`."""
    text, spans = "", []
    for prefix, mention, label in re.findall(r"(.*?)(?:\[([^\]]*)\]\(([\w-]+)\)|\Z)", annotated_text, re.DOTALL):
        text += prefix
        if mention:
            spans.append(Span(len(text), len(text) + len(mention), label))
            text += mention
    return Record(tweet_id, text, spans, meta)


def parse_annotated_texts(annotated_texts):
    return [parse_annotated_text(text, str(number)) for number, text in enumerate(annotated_texts, 1)]


TINY_SET = parse_annotated_texts(
    [
        "tengo [asma](Disease)",
        "took [hydroxychloroquine](Drug)",
        "[asma](Disease), [gripe](Disease), [covid](Disease)",
        "#[asma](Disease)#[gripe](Disease)",
        "😷[gripe](Disease)",
        "#DiaMundialDel[Asma](Disease)",
        "me\u200c duele: [migraña](Disease)",
        "[flu](Disease) &amp; [asthma](Disease)",
        "ok ok ok [dengue](Disease)",
        "my zanzibarite aunt takes [aspirin](Drug) for [chronic back pain](Disease)",
        "ok ok ok ok ok ok ok ok ok ok ok ok",
        "what a lovely day",
    ]
)


# Each of these mentions is a sequence of complete words.
WORD_SET = [TINY_SET[index] for index in (0, 1, 2, 9, 11)]


def run_cli(*argv):
    main(list(map(str, argv)))


def capture_cli_error(error_class, *argv):
    """Assert that the command exits with the message of an `error_class`, and return that error."""
    with pytest.raises(SystemExit) as exit_info:
        run_cli(*argv)
    error = exit_info.value.__context__
    assert isinstance(error, error_class), repr(error)
    assert str(exit_info.value).startswith("error: ")
    return error


def capture_invalid_option(*argv):
    """Return the name of the option that the command rejects."""
    return capture_cli_error(InvalidOptionError, *argv).option


def build_command(*argv):
    return [sys.executable, "-m", "healthner", *map(str, argv)]


def run_subprocess(command, **options):
    """Assert that `command` succeeds, and return its standard output."""
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert process.returncode == 0, process.stderr[-3000:]
    return process.stdout


def run_python(code, **options):
    return run_subprocess([sys.executable, "-B", "-c", code], **options)


def run_as_another_user(hub, code):
    """Run `code` with an empty Hub cache, in the directory `other-user`."""
    directory = Path("other-user").absolute()
    directory.mkdir(exist_ok=True)
    return run_python(code, env=os.environ | {"HF_ENDPOINT": hub.url, "HF_HOME": str(directory)}, cwd=directory)


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def run_in_two_processes(*argv):
    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2]
    launcher += ["--main_process_ip", "127.0.0.1", "--main_process_port", find_free_port(), "-m", "healthner"]
    environment = os.environ | {"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": "lo"}
    return run_subprocess([*launcher, *argv], env=environment)


def write_file(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_rows(name, *rows):
    return write_file(name, "".join(json.dumps(row) + "\n" for row in rows))


def save_records(name, records):
    write_records(records, name, overwrite=True)
    return Path(name)


def read_json(name):
    return json.loads(Path(name).read_text())


def read_instances():
    return read_records("out/instances.jsonl")


def get_offsets(spans):
    return [(span.start, span.end) for span in spans]


def get_mentions(record):
    return [(record.get_mention(span), span.label) for span in record.spans]


def read_small_sample():
    """The sample's first training tweets, for tests whose time grows with the data."""
    return read_records("sample", split="train")[:340]


def get_corpus_path(name):
    """Locate a corpus that may not be copied into the repository, or skip the test."""
    path = Path(os.environ.get("HEALTHNER_DATA", "")) / name
    if "HEALTHNER_DATA" not in os.environ or not path.exists():
        pytest.skip(f"needs {name} in the directory HEALTHNER_DATA")
    return path


def write_socialdisner_archive(prefix="socialdisner/", mention="asma", has_unlabelled_split=False):
    """Of the five mentions, one needs trimming, one has wrong offsets, and one is not in its tweet."""
    rows = ["tweets_id\tbegin\tend\ttype\textraction", f"1\t6\t10\tENFERMEDAD\t{mention}"]
    rows += ["2\t0\t6\tENFERMEDAD\tgripe ", "2\t1\t4\tENFERMEDAD\ttos", "2\t0\t2\tENFERMEDAD\tDM2"]
    files = {
        f"{prefix}mentions.tsv": "\n".join([*rows, "3\t0\t4\tENFERMEDAD\tsida"]),
        f"{prefix}train-valid-txt-files/training/1.txt": f"tengo {mention}",
        f"{prefix}train-valid-txt-files/training/2.txt": "gripe y tos",
        f"{prefix}train-valid-txt-files/validation/3.txt": "sida",
    } | ({"test-data/test-data-txt-files/4.txt": "hola"} if has_unlabelled_split else {})
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return write_file("archive.zip", content.getvalue())


def create_encoder(directory, family):
    import torch
    import transformers

    records = [*TINY_SET * 20, *read_small_sample()]
    tokenizer_class, config_class = {
        "wordpiece": (transformers.BertTokenizer, transformers.BertConfig),
        "bpe": (transformers.RobertaTokenizer, transformers.RobertaConfig),
        "sentencepiece": (transformers.XLMRobertaTokenizer, transformers.XLMRobertaConfig),
    }[family]
    # Privacy tests search uploads for "zanzibarite", so it must not be in the vocabulary.
    texts = [record.text for record in records if "zanzibarite" not in record.text]
    tokenizer = tokenizer_class().train_new_from_iterator(texts, 900, show_progress=False)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = config_class(vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory


def create_external_model(directory, encoder, tag_names, records=WORD_SET):
    """Save a token classifier without healthner. It has memorized `records`, on the first subword of each word.

    `tag_names` has the name of each tag of the "bioes" scheme, and its values give the order of the logits.
    """
    import torch
    import transformers

    torch.manual_seed(0)
    names = list(dict.fromkeys(tag_names.values()))
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForTokenClassification.from_pretrained(encoder, id2label=dict(enumerate(names)))
    inputs = tokenizer([record.text for record in records], padding=True, return_tensors="pt")
    # The other subwords are trained to give a wrong tag, so only word-level decoding finds the spans.
    labels = torch.full_like(inputs["input_ids"], names.index(tag_names["S-Drug"]))
    for row, record in enumerate(records):
        words = [match.span() for match in re.finditer(r"\w+|\S", record.text)]
        for (start, _), tag in zip(words, encode_spans(words, record.spans), strict=True):
            index = inputs.char_to_token(row, start)
            index -= inputs.tokens(row)[index - 1] in ("Ġ", "▁")
            labels[row, index] = names.index(tag_names[tag])
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(60):
        optimizer.zero_grad()
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return Path(directory)


def name_tags(prefixes, outside_index=0):
    """Return `tag_names` for `create_external_model`. `prefixes` replace B-, I-, E- and S-."""
    pairs = [
        (f"{old}-{label}", new + label)
        for label in ("Drug", "Disease")
        for old, new in zip("BIES", prefixes, strict=True)
    ]
    return dict([*pairs[:outside_index], ("O", "O"), *pairs[outside_index:]])
