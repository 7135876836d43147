from math import inf

from hypothesis import given, settings
from hypothesis import strategies as st

from condor_trace.model.timetable import Timetable

TIMES = st.integers(0, 200).map(lambda quarters: quarters / 4)
SPANS = st.tuples(TIMES, TIMES | st.just(inf))


@settings(max_examples=300)
@given(st.lists(SPANS, max_size=30), SPANS)
def test_it_finds_what_a_look_at_every_item_finds(spans, period):
    """A span may end before it begins, where a clock was set back."""
    start, end = period
    expected = [number for number, (first, last) in enumerate(spans) if first <= end and last >= start]
    assert Timetable(range(len(spans)), spans.__getitem__).during(start, end) == expected


def test_slack_widens_a_moment_on_both_sides():
    timetable = Timetable([(0, 7), (0, 8), (12, 20), (13, 20)], lambda span: span)
    assert (timetable.at(10), timetable.at(10, slack=2)) == ([], [(0, 8), (12, 20)])
