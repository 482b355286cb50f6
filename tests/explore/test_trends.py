import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from topicexplorer.errors import UserError
from topicexplorer.explore.periods import choose_period, period_choices, usable_times
from topicexplorer.explore.trends import by_group, grouped, mix_shift, movers, over_time, topic_means


def date_range(dates):
    used = dates[usable_times(dates)[1]]
    return used.min(), used.max()


def spread(start, days, n, seed=0):
    return pd.Series(pd.Timestamp(start) + pd.to_timedelta(np.random.default_rng(seed).integers(days, size=n), "D"))


def dated(*texts):
    return pd.Series(pd.to_datetime(list(texts)))


def one_topic_each(topics, k):
    return np.eye(k, dtype=bool)[topics]


@pytest.mark.parametrize(
    ("dates", "period"),
    [
        (pd.Series(pd.date_range("2026-03-01", periods=2000, freq="min")), "hour"),
        (spread("2026-03-01", 20, 2000), "day"),
        (spread("2026-03-01", 200, 2000), "week"),
        (spread("2026-03-01", 200, 100), "month"),
        (spread("2020-03-01", 1000, 5000), "month"),
        (spread("2010-03-01", 3000, 5000), "quarter"),
        (spread("1990-03-01", 9000, 5000), "year"),
        (spread("1790-03-01", 80_000, 230), "decade"),
        (dated(*["2024-01-01", "2025-01-01", "2026-01-01"] * 900), "year"),
        (dated(*["2026-01-31", "2026-02-28", "2026-04-30"] * 900), "month"),
        (dated("2026-03-04"), "day"),
    ],
)
def test_the_period_suits_the_dates(dates, period):
    assert choose_period(dates) == period
    assert period in period_choices(dates)


@pytest.mark.parametrize("strays", [["1970-01-01"] * 150, ["1970-01-01", "2062-05-05", "2016-01-09", None]])
def test_stray_dates_are_left_out(strays):
    real = spread("2026-01-01", 200, 1000)
    dates = pd.concat([real, dated(*strays)], ignore_index=True)
    assert date_range(dates) == (real.min(), real.max())
    assert over_time(np.ones((len(dates), 1), bool), dates, choose_period(dates)).total.sum() == 1000


def test_a_small_earlier_wave_is_kept():
    dates = pd.concat([spread("2025-03-01", 10, 80), spread("2026-03-01", 10, 920)])
    assert date_range(dates)[0].year == 2025


def test_fewer_rows_with_the_same_mix_are_flat_with_a_wider_band():
    dates = dated(*["2026-05-10"] * 100, *["2026-06-10"] * 10)
    member = one_topic_each(np.arange(110) % 2, 2)
    may, june = over_time(member, dates, "month").query("topic == 0").itertuples()
    assert (may.share, june.share, may.count, june.count) == (0.5, 0.5, 50, 5)
    assert june.low < may.low < may.high < june.high
    assert not movers(member, dates).called_out.any()


def test_periods_are_whole_and_marked_when_partial_or_empty():
    days = pd.date_range("2026-01-01", "2026-04-09")
    dates = pd.Series(days[days.month != 2].repeat(5))
    member = np.ones((len(dates), 1), bool)
    table = over_time(member, dates, "month")
    assert table.partial.tolist() == [False, False, False, True]
    assert table.share.isna().tolist() == [False, True, False, False]
    for week in over_time(member, dates, "week").itertuples():
        assert week.period_start.day_name() == "Monday"
        assert week.total == dates.between(week.period_start, week.period_end, inclusive="left").sum()


def test_sparse_and_dense_members_agree():
    member, dates = np.random.default_rng(0).random((300, 4)) < 0.3, spread("1965-01-01", 3000, 300)
    pd.testing.assert_frame_equal(over_time(member, dates, "year"), over_time(sp.csr_matrix(member), dates, "year"))


def test_mistakes_are_explained():
    member = np.ones((50, 1), bool)
    with pytest.raises(UserError, match="None of the 50"):
        choose_period(dated(*[None] * 50))
    with pytest.raises(UserError, match="longer period"):
        over_time(member, spread("2000-01-01", 3000, 50), "hour")
    with pytest.raises(UserError, match="fortnight"):
        over_time(member, spread("2000-01-01", 3000, 50), "fortnight")
    with pytest.raises(UserError, match="has a number"):
        topic_means(member, np.full(50, np.nan))


def test_movers_are_found_and_ranked():
    rng, dates = np.random.default_rng(0), spread("2026-01-01", 300, 4000)
    passed = (dates - dates.min()).dt.days.to_numpy()[:, None] / 300
    table = movers(rng.random((4000, 3)) < 0.3 + passed * [0, -0.2, 0.5], dates)
    assert table.topic.tolist() == [2, 1, 0]
    assert table.direction.tolist() == ["rising", "falling", "steady"]


def test_one_date_has_no_movers():
    assert set(movers(np.eye(4, dtype=bool), dated(*["2026-01-05"] * 4)).direction) == {"steady"}


@pytest.mark.parametrize("n", [12, 60, 400, 3000])
def test_noise_is_not_a_finding(n):
    rng, alarms = np.random.default_rng(n), np.zeros(4)
    for seed in range(50):
        member = one_topic_each(rng.choice(20, n, p=rng.dirichlet(np.ones(20) / 2)), 20)
        groups = pd.Series(rng.zipf(1.7, n)).map("shop {}".format)
        tables = (
            movers(member, spread("2026-01-01", 300, n, seed)),
            by_group(member, groups),
            topic_means(member, rng.lognormal(0, 2, n)),
            topic_means(member, rng.choice([1, 5], n, p=[0.1, 0.9])),
        )
        alarms += [table.called_out.any() for table in tables]
    assert alarms.max() <= 2


def test_the_same_count_can_be_a_smaller_share():
    table = mix_shift(np.array([78, 20, 0]), 195, np.array([78, 33, 0]), 312)
    assert table.before[0] == 0.4 and table.after[0] == 0.25
    assert table.called_out.tolist() == [True, False, False]


def test_a_trifle_is_not_called_out_however_certain():
    assert not mix_shift(np.array([5_000_000]), 10**7, np.array([5_050_000]), 10**7).called_out.any()


def test_a_group_that_differs_is_called_out():
    rng = np.random.default_rng(0)
    region = pd.Series(rng.choice(["North", "South", "East", "West", ""], 3000))
    member = rng.random((3000, 2)) < np.where((region == "East").to_numpy()[:, None], [0.6, 0.2], 0.2)
    table = by_group(member, region).set_index(["group", "topic"])
    assert table.called_out["East", 0] and not table.called_out[:, 1].any()
    assert table["count"]["(blank)", 0] == member[grouped(region) == "(blank)", 0].sum()
    pd.testing.assert_frame_equal(by_group(member, grouped(region)), by_group(member, region))
    east = (region == "East").to_numpy()
    assert set(by_group(member[east], grouped(region)[east]).group) == {"East"}


def test_many_values_become_the_largest_and_other():
    column = pd.Series([f"shop {n}" for n in range(40) for _ in range(n + 1)] + ["Other"] * 100)
    names = grouped(column).cat.categories.tolist()
    assert names[:2] == ["Other", "shop 39"] and names[-1] == "All others" and len(names) == 25


def test_numbers_keep_their_order_and_many_become_ranges():
    assert grouped(pd.Series(["10", "2", "2", "", "1"])).cat.categories.tolist() == ["1", "2", "10", "(blank)"]
    ages = grouped(pd.Series(range(100), index=range(100, 200)))
    assert ages.value_counts().to_dict() == {f"{low} to {low + 19}": 20 for low in range(0, 100, 20)}
    assert ages[199] == "80 to 99"
    assert "Other" in grouped(pd.Series([f"0{n}" for n in range(100, 150)])).cat.categories
    assert grouped(pd.Series(["", None])).tolist() == ["(blank)"] * 2


def test_topic_means():
    rng = np.random.default_rng(0)
    topics = np.append(rng.integers(2, size=600), 2)
    ratings = np.where(topics == 0, rng.integers(1, 4, 601), rng.integers(3, 6, 601)).astype(float)
    ratings[:50] = np.nan
    table = topic_means(one_topic_each(topics, 4), pd.Series(ratings))
    assert table["mean"][0] == pytest.approx(np.nanmean(ratings[topics == 0]))
    assert table.total[1] == np.nansum(ratings[topics == 1]) and table.n.sum() == 551
    assert table.low[0] < 2 < table.high[0] < table.low[1]
    assert table.called_out.tolist() == [True, True, False, False]
    assert table.low[2:].isna().all()
    assert not topic_means(one_topic_each(topics, 4), np.full(601, 0.1)).called_out.any()
