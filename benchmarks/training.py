"""Training throughput under `accelerate launch` with no configuration: healthner against the unmodified Trainer."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from synthetic_corpus import write_training_sample
from timing import time_command

from healthner.cli.output import format_table
from healthner.hardware import count_usable_cores, get_local_device, has_bf16


def time_trainers(encoder, train_file, validation_file, output_directory):
    launcher, device = [sys.executable, "-m", "accelerate.commands.launch"], get_local_device()
    one_epoch = ["--num_train_epochs", 1, "--save_strategy", "no", "--output_dir", output_directory]
    batch_size = ["--per_device_train_batch_size", 16]  # healthner's default from 1,000 tweets
    baseline = [*launcher, Path(__file__).with_name("baseline_trainer.py"), encoder, train_file, *one_epoch]
    tuned_flags = [*batch_size, "--train_sampling_strategy", "group_by_length", "--optim", "adamw_torch_fused"]
    tuned_flags += ["--use_cpu", device == "cpu", "--bf16", has_bf16(device)]
    flags = ["--model_name_or_path", encoder, "--train_file", train_file, "--validation_file", validation_file]
    flags += [*batch_size, *one_epoch, "--eval_strategy", "no", "--negative_share", 0]  # the same tweets on both sides
    return {
        "Trainer, defaults": time_command(*baseline),
        "Trainer, tuned, on all cores": time_command(
            *baseline, *tuned_flags, OMP_NUM_THREADS=str(count_usable_cores())
        ),
        "healthner": time_command(*launcher, "-m", "healthner", "train", *flags),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder")
    parser.add_argument("dataset")
    parser.add_argument("--tweets", type=int, default=640)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as directory:
        files = write_training_sample(Path(directory), args.dataset, args.tweets)
        runs = time_trainers(args.encoder, *files, Path(directory, "out"))
    seconds = {name: float(re.findall(r"'train_runtime': '([^']+)", run.output)[-1]) for name, run in runs.items()}
    rows = [
        [name, f"{args.tweets / seconds[name]:.2f}", f"{seconds[name] / seconds['healthner']:.2f}x", run.peak_megabytes]
        for name, run in runs.items()
    ]
    print(format_table(["", "tweets/s", "healthner's speed-up", "peak MB"], rows))


if __name__ == "__main__":
    main()
