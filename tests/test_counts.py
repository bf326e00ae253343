import csv
from pathlib import Path

import pytest
from helpers import (
    capture_cli_error,
    parse_annotated_text,
    parse_annotated_texts,
    run_cli,
    save_records,
    write_file,
    write_rows,
)

from healthner import count_mentions
from healthner.errors import AmbiguousDateError, InvalidRowError


def count_records(records, *flags):
    run_cli("counts", save_records("tagged.jsonl", records), "--output", "out.csv", "--overwrite", *flags)
    with Path("out.csv").open() as file:
        columns = ("period", "label", "term", "tweets", "all_tweets")
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


def make_dated_records(*dates):
    return [parse_annotated_text("[flu](D)", str(index), date=date) for index, date in enumerate(dates)]


def capture_counting_error(error_class, records):
    return capture_cli_error(error_class, "counts", save_records("a.jsonl", records), "--output", "out.csv")


def test_weekly_counts_across_a_year_boundary():
    records = [
        parse_annotated_text("[Migraña](D) y [migraña](D)", "1", created_at="2020-12-28T00:00:00Z"),
        parse_annotated_text("#[MIGRANA](D) and [flu](D)", "2", created_at="2021-01-03T23:59:59Z"),
        parse_annotated_text("#[MIGRANA](D) and [flu](D)", "2", created_at="2021-01-03T23:59:59Z"),
        parse_annotated_text("RT @a: [flu](D)", "3", created_at="2021-01-01T10:00:00Z"),
        parse_annotated_text("a fine day", "4", created_at="2021-01-04T00:00:00Z"),
        parse_annotated_text("[gripe](D)", "5", created_at="2021-01-18T00:00:00Z"),
    ]
    synonyms = write_file("synonyms.csv", "Term;Name\nflu;influenza\nGripe;flu\n")
    assert count_records(records, "--no_retweets", "--synonyms", synonyms) == [
        ("2020-12-28", "D", "", "2", "2"),
        ("2020-12-28", "D", "migraña", "2", "2"),
        ("2020-12-28", "D", "influenza", "1", "2"),
        ("2021-01-04", "D", "", "0", "1"),
        ("2021-01-11", "D", "", "", "0"),
        ("2021-01-18", "D", "", "1", "1"),
        ("2021-01-18", "D", "influenza", "1", "1"),
    ]
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


def test_snowflake_id_gives_the_date_in_the_time_zone():
    record = parse_annotated_text("[flu](D)", str((1609462800_000 - 1288834974657) << 22))  # 2021-01-01 01:00 UTC
    flags = ("--by", "month", "--date_column", "id")
    assert count_records([record], *flags)[0][0] == "2021-01-01"
    assert count_records([record], *flags, "--timezone", "America/Lima")[0][0] == "2020-12-01"
    assert "America/Lima" in Path("out.csv").read_text()


def test_sequential_id_is_not_decoded_as_a_date():
    error = capture_counting_error(InvalidRowError, parse_annotated_texts(["flu"] * 3))
    assert (str(error.file), error.line) == ("a.jsonl", 1) and "--date_column" in error.problem


def test_common_date_formats_are_parsed():
    dates = ["2021-03-14", "2021-03-14 09:30:00+00:00", "Sun Mar 14 09:30:00 +0000 2021", "14/03/2021 09:30", "14.3.21"]
    dates += ["March 14, 2021 9:30 AM", "14-Mar-2021", "2021/03/14", "20210314", 1615714200, "1615714200000", "44269"]
    dates += ["14 de marzo de 2021", "2021-03-14 09:30:00 UTC", "44269.25", "44269,5", 44269.75, "20210314093000"]
    assert count_records(make_dated_records(*dates), "--by", "day")[0] == ("2021-03-14", "D", "", "18", "18")


@pytest.mark.parametrize(
    ("dates", "flags", "expected_month"),
    [
        (["01/02/2021", "13/02/2021"], [], "2021-02-01"),
        (["01/02/2021", "01/13/2021"], [], "2021-01-01"),
        (["01/02/2021", "02/02/2021"], ["--date_order", "day-first"], "2021-02-01"),
    ],
)
def test_one_date_or_the_flag_determines_the_date_order(dates, flags, expected_month):
    assert count_records(make_dated_records(*dates), "--by", "month", *flags)[0] == (expected_month, "D", "", "2", "2")


@pytest.mark.parametrize(
    ("dates", "error_class", "expected_text"),
    [
        (["01/02/2021"], AmbiguousDateError, "--date_order day-first"),
        (["13/02/2021", "02/13/2021"], AmbiguousDateError, "02/13/2021"),
        (["2021-03-14", "March 14"], InvalidRowError, "line 2: 'March 14'"),
        (["2021-03-14", "0001-01-01T00:00:00Z"], InvalidRowError, "line 2: the date '0001"),
        (["2021-03-14", "9999-12-31"], InvalidRowError, "line 2: the date '9999"),
        (["2021-03-14", ""], InvalidRowError, "line 2: tweet 1 has no date"),
    ],
)
def test_ambiguous_date_is_rejected(dates, error_class, expected_text):
    assert expected_text in str(capture_counting_error(error_class, make_dated_records(*dates)))


def test_term_is_escaped_in_the_table_and_the_plot():
    assert count_records([parse_annotated_text("[=$\\oops$](D)", date="2021-03-15")])[1][2] == "'=$\\oops$"


@pytest.mark.parametrize(
    ("columns", "expected_day", "expected_source"),
    [
        ({"date": "Tue Jan 12 2021 20:30:00 GMT-0500"}, "2021-01-13", "date"),
        ({"date": "Tue Jan 12 2021 20:30:00 GMT-0500 (Eastern Standard Time)"}, "2021-01-13", "date"),
        ({"date": "2021-01-13 01:30 UTC+3"}, "2021-01-12", "date"),
        ({"id": "109876543210987654", "published_at": "2023-02-16T20:00:00Z"}, "2023-02-16", "published_at"),
        ({"created": 1646028000.0, "created_utc": 1645999200}, "2022-02-27", "created_utc"),
        ({"tweet_id": "1400000000000000001"}, "2021-06-02", "X ids"),
        ({"id": "1400000000000000001", "edit_history_tweet_ids": []}, "2021-06-02", "X ids"),
    ],
)
def test_date_and_its_source(columns, expected_day, expected_source):
    file = write_rows("a.jsonl", {"text": "flu", "entities": [[0, 3, "D"]], **columns})
    result = count_mentions(file, by="day")
    assert (str(result.rows[0].period), result.date_sources) == (expected_day, {expected_source: 1})


def test_id_of_an_unknown_platform_is_not_decoded():
    error = capture_counting_error(InvalidRowError, [parse_annotated_text("[flu](D)", "109876543210987654")])
    assert "--date_column id" in error.problem


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "tweet_id,text\n1400000000000000001,flu\n"),
        ("a.jsonl", '{"data": [{"id": "1400000000000000001", "text": "flu"}]}'),
    ],
)
def test_x_ids_are_still_known_after_tagging(crf_model, name, content, capsys):
    run_cli("tag", crf_model, write_file(name, content), "--output", "tagged.csv")
    run_cli("counts", "tagged.csv", "--by", "day", "--output", "out.csv")
    assert "2021-06-02" in Path("out.csv").read_text() and "Dates from X ids: 1" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["tagged.jsonl", "tagged.csv", "tagged.parquet"])
def test_date_column_takes_a_path(name):
    file = save_records(name, [parse_annotated_text("[flu](D)", record={"createdAt": "2024-11-20T10:00:00Z"})])
    assert str(count_mentions(file, by="day", date_column="record.createdAt").rows[0].period) == "2024-11-20"


@pytest.mark.parametrize("row_id", ["tweet_0001", "0000000000000001", "1"])
def test_row_ids_of_different_files_are_not_duplicates(row_id):
    files = [
        save_records(f"{month}.jsonl", [parse_annotated_text(f"[flu](D) {month}", row_id, date=f"2021-0{month}-01")])
        for month in (1, 2)
    ]
    assert count_mentions([*files, files[0]]).record_count == 2


@pytest.mark.parametrize(
    ("mentions", "expected_count"),
    [
        (["HER2+", "HER2-", "HER2"], 3),
        (["ER+/PR- cancer", "ER-/PR+ cancer"], 2),
        (["año", "ano", "uñas", "unas"], 4),
        (["किडनी", "कैडनी"], 2),
        (["covid-19", "COVID 19", "#Covid19", "covid - 19", "𝗰𝗼𝘃𝗶𝗱𝟭𝟵"], 1),
        (["her2 +", "HER2+", "Her-2+"], 1),
    ],
)
def test_terms_are_merged_only_if_they_mean_the_same(mentions, expected_count):
    records = [parse_annotated_text(f"[{mention}](D)", mention, date="2021-01-01") for mention in mentions]
    assert len(count_mentions(records).rows) == 1 + expected_count


def test_control_characters_are_not_printed(capsys):
    count_records([parse_annotated_text("[flu\x1bc\x07](D)", date="2021-03-15")])
    output = capsys.readouterr().out
    assert "flu" in output and not {"\x1b", "\x07"} & set(output)
