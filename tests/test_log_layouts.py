"""Search logs as analytics tools, databases and spreadsheets export them."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detoxlab import Request, UserError
from detoxlab.datamodules.sessions import SessionDataModule
from detoxlab.queries.popular import MostPopular


def read(text, name="log.csv", **settings):
    Path(name).write_text(text if isinstance(text, str) else "\n".join(map(json.dumps, text)))
    return SessionDataModule(name, **settings)


def queries(text, name="log.csv", **settings):
    return read(text, name, **settings).sessions["queries"].to_list()


def starts(*times, **settings):
    rows = [f'u{n},oak table,"{time}"' for n, time in enumerate(times)]
    return read("\n".join(["user,query,time", *rows]), **settings).sessions["start"].to_list()


def test_the_typed_query_is_read_and_not_the_engines_request():
    row = {"client_id": "a", "query": '{"match": {"title": "oak"}}', "timestamp": 1_700_000_000}
    assert queries([row | {"user_query": "oak table"}], "log.jsonl") == [["oak table"]]
    with pytest.raises(UserError, match=r"is JSON.*data.columns.query"):
        queries([row], "log.jsonl")


def test_fields_of_objects_are_named_with_dots():
    rows = [
        {"at": 1_700_000_000 + 60 * n, "who": {"a": {"id": 7}}, "q": f"oak {n}"} for n in (1, 2)
    ]
    columns = {"user": "who.a.id", "time": "at"}
    assert queries(rows, "log.jsonl", columns=columns) == [["oak 1", "oak 2"]]


@pytest.mark.parametrize("nobody", ["NULL", "\\N", "None", "nan", "(not set)"])
def test_a_spelled_out_null_is_no_user(nobody, capsys):
    rows = [f"{user},{query},2024-05-01 10:00" for user, query in [(nobody, "ab"), ("u", "cd")]]
    assert queries("\n".join(["user,query,time", *rows])) == [["cd"]]
    assert "1 without a user" in capsys.readouterr().err


def test_a_session_id_beside_a_prefix_is_not_an_earlier_query():
    text = "session,time,prefix,query\n77ab,2024-05-01 10:00,o,oak\n77ab,2024-05-01 10:02,e,elm\n"
    assert queries(text) == [["oak", "elm"]]
    with pytest.raises(UserError, match="holds ids"):
        queries("session,prefix,query\n77ab,o,oak\n")
    timed = read("session,time,prefix,query\nash tree|fir,2024-05-01 10:00,o,oak\n")
    assert timed.inputs()[0]["session"] == ["ash tree", "fir"]


def test_the_time_of_day_is_found_beside_the_date():
    rows = "u,oak,2024-05-01,{0}08:00:00\nu,elm,2024-05-01,{0}19:30:00\n"
    apart, whole = rows.format(""), rows.format("2024-05-01 ")
    assert queries("user,query,date,created_at\n" + whole) == [["oak"], ["elm"]]
    assert queries("user,query,date,time\n" + apart) == [["oak"], ["elm"]]
    pl.read_csv("log.csv", try_parse_dates=True).write_parquet("log.parquet")
    assert SessionDataModule("log.parquet").sessions["start"][1] == datetime(2024, 5, 1, 19, 30)
    with pytest.raises(UserError, match=r"data.columns.time=logged"):
        queries("user,query,date,logged\n" + whole)


@pytest.mark.parametrize(
    ("times", "first"),
    [
        (["21-Jun-23 08:15", "22-Jun-23 08:15"], datetime(2023, 6, 21, 8, 15)),
        (["Jun 21, 98 08:15"], datetime(1998, 6, 21, 8, 15)),
        (["21/06/23 08:15", "22/06/23 08:15"], datetime(2023, 6, 21, 8, 15)),
        (["20230621081500"], datetime(2023, 6, 21, 8, 15)),
        (["1687335300000", "2023-06-22T08:15:00Z"], datetime(2023, 6, 21, 8, 15)),
    ],
)
def test_forms_of_time(times, first):
    assert starts(*times)[0] == first


@pytest.mark.parametrize("form", ["%y-%m-%d %H:%M", "%y/%m/%d %H:%M", "%y%m%d%H%M%S", "%y%m%d%H%M"])
def test_a_time_with_two_readings_needs_its_form(form):
    year = 1998 if form.endswith("%S") else 2023
    times = [datetime(year, 6, day, 8, 15) for day in (21, 22, 23)]
    spelled = [time.strftime(form) for time in times]
    with pytest.raises(UserError, match=r"row 2.*data.time_format"):
        starts(*spelled)
    assert starts(*spelled, time_format=form) == times


def test_a_year_of_two_digits_is_never_the_first_century():
    with pytest.raises(UserError, match="not a known form"):
        starts("21.06.23", time_format="%d.%m.%Y")


@given(st.lists(st.sampled_from(["o", "oa", "oak", "oak t", "oak tab"]), max_size=6))
def test_only_the_finished_query_of_a_burst_of_keys_is_kept(keys):
    start = datetime(2024, 5, 1, 10, 0, 1)
    timed = [*enumerate([*keys, "oak table"]), (40, "oak table legs")]
    rows = [f"u,{query},{start + timedelta(seconds=second)}" for second, query in timed]
    assert queries("\n".join(["user,query,time", *rows])) == [["oak table", "oak table legs"]]


def test_coarse_times_or_a_setting_keep_queries_that_were_lengthened():
    text = "user,query,time\nu,oak,2024-05-01 10:00{0}\nu,oak table,2024-05-01 10:00{0}\n"
    assert queries(text.format("")) == [["oak", "oak table"]]
    assert queries(text.format(":07"), typing_seconds=0) == [["oak", "oak table"]]


def test_spellings_of_one_query_are_one_query_and_any_of_them_finds_it():
    spellings = ["İzmir chef\u2019s crêpe", "izmir chef's cre\u0302pe", "IZMIR CHEF'S CRÊPE"]
    counts = read("\n".join(["query", *spellings * 3])).query_counts()
    assert counts["query"].to_list() == ["izmir chef's crêpe"]
    popular = MostPopular(counts["query"], counts["count"])
    assert popular.complete_many([Request("İzmir chef\u2019")]) == [[spellings[0]]]


def test_inch_marks_in_a_csv_file_are_text():
    text = 'user,query,time\nu,9" tin,2024-05-01 10:00\nu,11" tin,2024-05-01 10:01\n'
    assert queries(text) == [['9" tin', '11" tin']]


@pytest.mark.parametrize(
    "text",
    [
        "query,count\noak table,2000\noak shelf,9\noak zorq,2\nTotal,2011\n",
        'Top queries,Clicks,Impressions,CTR\noak table,1,"2,000",1%\noak shelf,7,9,7%\n',
    ],
)
def test_totals_are_weighted_queries_without_sessions(text):
    data = read(text)
    assert dict(data.query_counts().rows()) == {"oak table": 1600, "oak shelf": 9}
    assert data.train.index["query"].to_list().count("oak table") == 1600
    assert [(row["session"], row["query"]) for row in data.inputs()] == [([], "oak table")]


def test_a_column_that_may_be_the_user_is_asked_about():
    text = "visitor,query,time\nv,oak,2024-05-01 10:00\nv,elm,2024-05-01 10:01\n"
    with pytest.raises(UserError, match=r"visitor.*data.columns.user=NAME.*user=none"):
        queries(text)
    assert queries(text, columns={"user": "none"}) == [["oak"], ["elm"]]
    assert queries(text, columns={"user": "visitor"}) == [["oak", "elm"]]


@pytest.mark.parametrize("count", ["many", "1.5", "-3", ""])
def test_a_faulty_count_is_named(count):
    with pytest.raises(UserError, match=r"row 2, column count.*not a count"):
        queries(f"query,count\noak,{count}\n")
