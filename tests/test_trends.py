"""What `counts` derives: concepts, negation, groups, intervals, partial periods, alerts, pairs and charts."""

import csv
import math
import random
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest
from helpers import capture_cli_error, capture_invalid_option, parse_annotated_text, run_cli, save_records, write_file
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from scipy.stats.contingency import odds_ratio

from healthner import Record, Span, count_mentions
from healthner.diagnostics import Diagnostic
from healthner.errors import OutputExistsError

MONDAY = date(2021, 3, 1)
COVID = {"concept_id": "DOID:0080600", "concept_name": "COVID-19", "assertion": "present", "experiencer": "self"}


def create_tweet(annotated_text, *attributes, day=0, **meta):
    """Each of `attributes` is the `extra` of one span, and may have its score."""
    record = parse_annotated_text(annotated_text, date=str(MONDAY + timedelta(day)), **meta)
    for index, extra in enumerate(map(dict, attributes)):
        record.entities[index] = replace(record.entities[index], score=extra.pop("score", None), extra=extra)
    return record


def assign_ids(tweets):
    return [replace(tweet, id=str(index)) for index, tweet in enumerate(tweets)]


def create_weeks(*weeks):
    """Each week is (tweets that mention flu, all tweets), spread over its days."""
    return assign_ids(
        create_tweet("[flu](D)" if index < count else "fine", day=7 * week + index % 7)
        for week, (count, total) in enumerate(weeks)
        for index in range(total)
    )


def read_table(name):
    with Path(name).open() as file:
        return list(csv.DictReader(file))


ENRICHED = assign_ids(
    [
        create_tweet("[covid](D) [rona](D)", COVID | {"score": 0.9}, COVID | {"assertion": "negated"}, region="North"),
        create_tweet("[Covid](D)", COVID | {"assertion": "negated"}, region="north "),
        create_tweet(
            "[C19](D)", COVID | {"assertion": "uncertain", "experiencer": "other", "score": 0.5}, region="North"
        ),
        create_tweet("[lurgy](D)", {"assertion": "present", "experiencer": "self"}, region="South"),
        create_tweet("fine"),
    ]
)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"": (3, 1), "COVID-19": (2, 1), "lurgy": (1, 0)}),
        ({"include_negated": True}, {"": (4, 1), "COVID-19": (3, 1), "lurgy": (1, 0)}),
        ({"no_concepts": True}, {"": (3, 1), "c19": (1, 0), "covid": (1, 1), "lurgy": (1, 0), "rona": (0, 1)}),
        ({"terms": ["Rona"]}, {"": (2, 1), "COVID-19": (2, 1)}),
        ({"terms": "doid:0080600"}, {"": (2, 1), "COVID-19": (2, 1)}),
        ({"exclude_terms": ["covid-19"]}, {"": (1, 0), "lurgy": (1, 0)}),
        ({"min_score": 0.6}, {"": (2, 1), "COVID-19": (1, 1), "lurgy": (1, 0)}),
        ({"exclude_uncertain": True}, {"": (2, 1), "COVID-19": (1, 1), "lurgy": (1, 0)}),
        ({"experiencer": ["other"]}, {"": (1, 0), "COVID-19": (1, 0)}),
        ({"synonyms": "synonyms.csv"}, {"": (3, 1), "virus": (3, 1)}),
    ],
)
def test_enriched_mentions_are_grouped_and_selected(options, expected):
    write_file("synonyms.csv", "term,name\nCOVID-19,virus\nlurgy,virus\n")
    rows = count_mentions(ENRICHED, **options).rows
    assert [(row.term, (row.tweets, row.negated_tweets)) for row in rows] == list(expected.items())
    assert {row.all_tweets for row in rows} == {5}
    assert [row.concept_id for row in rows] == ["DOID:0080600" * (term == "COVID-19") for term in expected]


def test_left_out_mentions_and_unmatched_terms_are_reported(caplog):
    assert count_mentions(ENRICHED, terms=["lurgy", "ebola"]).diagnostics == {Diagnostic.UNSELECTED_MENTION: 4}
    assert "--terms 'ebola'" in caplog.text
    assert [row.tweets for row in count_mentions(ENRICHED, terms=["ebola"]).rows] == [0]


def test_each_group_has_its_own_denominator():
    run_cli("counts", save_records("in.csv", ENRICHED), "--output", "out.csv", "--group_by", "region")
    rows = read_table("out.csv")
    header = "period label term tweets all_tweets share timezone concept_id negated_tweets share_low share_high"
    assert list(rows[0]) == [*header.split(), "partial", "alert", "region"]
    assert [(row["region"], row["term"], row["tweets"], row["all_tweets"]) for row in rows] == [
        ("", "", "0", "1"),
        ("North", "", "2", "3"),
        ("North", "COVID-19", "2", "3"),
        ("South", "", "1", "1"),
        ("South", "lurgy", "1", "1"),
    ]
    assert (rows[0]["partial"], rows[0]["alert"]) == ("true", "false")


@pytest.mark.parametrize(
    "flags",
    [
        "--group_by country",
        "--min_score 0.5",
        "--experiencer self",
        "--exclude_uncertain",
        "--terms",
        "--pairs D",
        "--pairs D Drug",
        "--plot out.jpg",
    ],
)
def test_option_that_cannot_apply_is_rejected(flags):
    argv = ("counts", save_records("in.jsonl", create_weeks((1, 2))), "--output", "out.csv", *flags.split())
    assert capture_invalid_option(*argv) == flags.split()[0][2:]
    assert not list(Path().glob("out.*"))


@given(st.lists(st.tuples(st.integers(0, 20), st.lists(st.tuples(st.sampled_from("abc"), st.booleans()))), min_size=1))
def test_counts_and_intervals_equal_a_direct_computation(tweets):
    records = assign_ids(
        create_tweet(
            " ".join(f"[{term}](D)" for term, _ in mentions),
            *({"assertion": "negated" if is_negated else "present"} for _, is_negated in mentions),
            day=day,
        )
        for day, mentions in tweets
    )
    for row in count_mentions(records).rows:
        in_week = [mentions for day, mentions in tweets if 0 <= (MONDAY + timedelta(day) - row.period).days < 7]
        negations = [{is_negated for term, is_negated in mentions if row.term in ("", term)} for mentions in in_week]
        assert row.all_tweets == len(in_week)
        if in_week:
            assert (row.tweets, row.negated_tweets) == (sum(False in x for x in negations), negations.count({True}))
            interval = binomtest(row.tweets, row.all_tweets).proportion_ci(method="wilson")
            assert (row.share_low, row.share_high) == pytest.approx(interval, abs=1e-6)


def list_partial_periods(tweets, by):
    return [row.partial for row in count_mentions(assign_ids(tweets), by=by).rows]


def test_partial_periods():
    def create_days(days, count=1):
        return [create_tweet("fine", day=day) for day in days] * count

    assert list_partial_periods(create_days(range(14)), "week") == [False, False]
    assert list_partial_periods(create_days(range(1, 15)), "week") == [True, False, True]
    assert list_partial_periods(create_days([0, 40]), "month") == [False, True]
    outage = [day for day in range(21) if day != 9]
    assert list_partial_periods(create_days(outage, 10), "week") == [False, True, False]
    assert list_partial_periods(create_days(outage), "week") == [False] * 3
    times = (datetime(2021, 3, 1, 15) + timedelta(hours=hour) for hour in range(45))
    assert list_partial_periods([Record("", "a", [], {"date": time}) for time in times], "day") == [True, False, True]


@pytest.mark.parametrize(
    ("weeks", "expected_alerts"),
    [
        ([(5, 100)] * 9 + [(25, 100), (5, 100)], [9]),
        ([(0, 50)] * 5 + [(12, 50)], [5]),
        # More tweets at the same share; a rise within sampling error; one within the baseline's own variation.
        ([(5, 100)] * 9 + [(50, 1000)], []),
        ([(5, 100)] * 9 + [(10, 100)], []),
        ([(2, 100), (30, 100)] * 5 + [(40, 100)], []),
        # Too short a baseline; a partial week.
        ([(0, 50)] * 4 + [(25, 50)], []),
        ([(5, 100)] * 9 + [(6, 6)], []),
    ],
)
def test_alerts(weeks, expected_alerts):
    rows = count_mentions(create_weeks(*weeks)).rows
    for term in ("", "flu"):
        assert [(row.period - MONDAY).days // 7 for row in rows if row.alert and row.term == term] == expected_alerts


def test_baseline_is_that_of_the_same_group():
    tweets = [replace(tweet, meta=tweet.meta | {"site": "a"}) for tweet in create_weeks(*[(20, 40)] * 6)]
    tweets += [replace(tweet, meta=tweet.meta | {"site": "b"}) for tweet in create_weeks(*[(0, 40)] * 5, (20, 40))]
    rows = count_mentions(assign_ids(tweets), group_by="site").rows
    assert [(row.group, row.term) for row in rows if row.alert] == [("b", ""), ("b", "flu")]


def test_random_dates_rarely_raise_an_alert():
    rng = random.Random(0)
    tweets = [create_tweet(f"[t{int(rng.paretovariate(0.7))}](D)", day=rng.randrange(280)) for _ in range(8000)]
    rows = [row for row in count_mentions(assign_ids(tweets)).rows if row.tweets >= 4]
    assert sum(row.alert for row in rows) < 0.01 * len(rows) > 3


def test_pairs_have_odds_ratios():
    texts = {"[a](Drug) [x](S)": 12, "[a](Drug)": 4, "[b](Drug) [x](S)": 3, "[b](Drug)": 9, "[x](S)": 5, "fine": 30}
    tweets = [create_tweet(text) for text, count in texts.items() for _ in range(count)]
    tweets.append(create_tweet("[b](Drug) [y](S) [z](S)", {}, {}, {"assertion": "negated"}))
    run_cli("counts", save_records("in.jsonl", assign_ids(tweets)), "--output", "out.csv", "--pairs", "Drug", "S")
    rows = read_table("out.pairs.csv")
    assert [(row["first_term"], row["second_term"], row["tweets"]) for row in rows] == [
        ("a", "x", "12"),
        ("b", "x", "3"),
        ("b", "y", "1"),
    ]
    for name, table in (("ror", [[12, 4], [8, 40]]), ("within_label_ror", [[12, 4], [3, 10]])):
        expected = odds_ratio(table, kind="sample")
        actual = [float(rows[0][name + suffix]) for suffix in ("", "_low", "_high")]
        assert actual == pytest.approx([expected.statistic, *expected.confidence_interval()], abs=1e-4)
    assert math.isclose(float(rows[2]["ror"]), (1.5 / 12.5) / (0.5 / 51.5), abs_tol=1e-4)


def test_pairs_of_one_label_by_group():
    tweets = [create_tweet("[x](S) [y](S)", site=site) for site in "aab"]
    pairs = count_mentions(assign_ids(tweets), pairs=["S", "S"], group_by="site").pairs
    assert [(row.first_term, row.second_term, row.all_tweets, row.ror, row.group) for row in pairs] == [
        ("x", "y", 2, None, "a"),
        ("x", "y", 1, None, "b"),
    ]


@pytest.mark.parametrize(("name", "signature"), [("a.svg", b"<?xml"), ("a.PDF", b"%PDF")])
def test_plot_format_follows_the_suffix(name, signature):
    assert count_mentions(ENRICHED, "out.csv", plot=name).plot_path.read_bytes().startswith(signature)
    assert not Path("out.png").exists()


def test_existing_page_is_not_replaced():
    page_file = write_file("out.html", "mine")
    capture_cli_error(OutputExistsError, "counts", save_records("in.jsonl", ENRICHED), "--output", "out.csv")
    assert page_file.read_text() == "mine"


@pytest.mark.slow
def test_page_filters_many_charts_and_shows_text_as_text(page):
    markup = "</script><img src=x onerror=window.injected=1>"
    concept = {"concept_id": markup, "concept_name": f"Fièvre {markup}"}
    tweets = [*create_weeks(*[(0, 50)] * 5, (12, 50)), *(create_tweet(f"[term{index}](D)") for index in range(5000))]
    tweets += [
        Record("", markup, [Span(0, len(markup), markup, extra=concept)], {"date": "2021-04-14", markup: markup})
    ]
    events = []
    page.on("pageerror", events.append)
    page.on("request", lambda request: events.append(request.url))
    url = count_mentions(assign_ids(tweets), "out.csv", group_by=markup).page_path.absolute().as_uri()
    page.goto(url)
    assert page.locator("article").count() == 48
    page.click("#more")
    assert page.locator("article").count() == 96
    page.fill("#search", "TERM4999")
    assert page.locator("article h2").all_inner_texts() == ["term4999"]
    page.fill("#search", "fievre")
    assert page.locator("article h2").all_text_contents() == [f"Fièvre {markup}"]
    assert page.locator("article .partial").count() == 1
    assert markup in page.locator("article details p").text_content()
    page.fill("#search", "")
    page.check("#alerts")
    assert page.locator("article h2").all_inner_texts() == ["flu"]
    assert page.locator("article .alert").count() == page.locator("article .band").count() == 1
    box = page.locator("article .alert").bounding_box()
    page.mouse.move(box["x"] + 3, box["y"] + 3)
    assert page.locator(".readout").inner_text() == "2021-04-05: 12/50, 24% (14%–37%)"
    assert (events, page.evaluate("window.injected"), page.locator("img").count()) == ([url], None, 0)
