import re

from hypothesis import given, settings
from hypothesis import strategies as st

from condor_trace.parsers.wording import as_a_tree

WORDS = st.text("ab.", max_size=4)


@settings(max_examples=300)
@given(st.lists(st.tuples(WORDS, st.sampled_from(["", "a", "b+", "$"])), min_size=1, max_size=8), WORDS)
def test_a_tree_of_patterns_chooses_the_first_that_matches(wordings, line):
    branches = [(opening, f"{rest}(?P<number{index}>)") for index, (opening, rest) in enumerate(wordings)]
    in_a_row = re.match("|".join(re.escape(opening) + rest for opening, rest in branches), line)
    in_a_tree = re.match(as_a_tree(branches), line)
    assert (in_a_tree and in_a_tree.lastgroup) == (in_a_row and in_a_row.lastgroup)
