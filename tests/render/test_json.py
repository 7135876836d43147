import json

from hypothesis import example, given
from hypothesis import strategies as st

from condor_trace.render.data import json_lines, json_pieces

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=10,
)
HOSTILE = ["\x1b[2J", "\x9b2J", "\u202e", "two\nlines", "a file named \udcff"]


def is_plain_text(text):
    return text.isascii() and text.replace("\n", "").isprintable()


@given(st.lists(VALUES, max_size=5))
@example(HOSTILE)
@example(["\x7f"])
@example(list(range(1000)))
def test_each_line_is_one_value_in_plain_text(values):
    text = "".join(json_lines(values))
    assert is_plain_text(text)
    assert list(map(json.loads, text.splitlines())) == values


@given(VALUES, st.lists(VALUES, max_size=5))
@example(HOSTILE[-1], HOSTILE * 200)
def test_a_document_reads_back_as_it_was(verdict, events):
    document = {"verdict": verdict, "events": events}
    text = "".join(json_pieces(document))
    assert is_plain_text(text)
    assert json.loads(text) == document
