import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from condor_trace.classad.ad import Ad
from condor_trace.classad.evaluate import Scope
from condor_trace.classad.syntax import ERROR, UNDEFINED, UNKNOWN


def value(expression, own="", other=""):
    ad = Ad(f"[ {own} X = {expression} ]")
    return Scope(ad, Ad(f"[ {other} ]")).attribute(ad, "x")


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("1 + 2 * 3", 7),
        ("-7 / 2", -3),
        ("1 / 0", ERROR),
        ('"abc" == "ABC"', True),
        ('"abc" =?= "ABC"', False),
        ("undefined && false", False),
        ("undefined || true", True),
        ("undefined && true", UNDEFINED),
        ("Missing > 1", UNDEFINED),
        ("Missing ?: 4", 4),
        ("Missing isnt undefined", False),
        ('stringListMember("b", "a, b")', True),
        ('regexp("^ep[0-9]+", "ep12")', True),
        ("quantize(300, {128})", 384),
        ("[ a = 1; b = a + 1 ].b", 2),
        ("{ 5, 6 }[1]", 6),
        ("random(10) > 3", UNKNOWN),
        ('userMap("groups", "alice") == "physics"', UNKNOWN),
        ("time() > 0", UNKNOWN),
        ("random(10) > 3 && false", False),
    ],
)
def test_value(expression, wanted):
    assert value(expression) == wanted


def test_a_name_is_sought_in_its_own_ad_and_then_in_the_other():
    assert value("{ A, B, TARGET.A, MY.B }", "A = 1;", "A = 2; B = A") == [1, 2, 2, UNDEFINED]


@pytest.mark.parametrize("text", ['A = 2\nB = A * 3\nC = "x"\n', '[ A = 2; B = A * 3; C = "x" ]', '{"A": 2, "B": "\\/Expr(A * 3)\\/", "C": "x"}'])
def test_old_new_and_json_forms(text):
    ad = Ad(text)
    assert (Scope(ad).attribute(ad, "b"), ad.string("c")) == (6, "x")


def test_an_attribute_is_parsed_only_when_used():
    ad = Ad("A = 1\nB = ) (\n")
    assert (ad.integer("a"), ad.flaws) == (1, [])
    assert Scope(ad).attribute(ad, "b") is UNKNOWN
    assert "B counts as unknown" in ad.flaws[0].message


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("X = Y\nY = X\n", "refers to itself"),
        (f"X = {'(' * 5000}1{')' * 5000}\n", "limit"),
        (f"X = {'!' * 5000}true\n", "limit"),
        ("X = A0\n" + "".join(f"A{n} = A{n + 1}\n" for n in range(5000)), "limit"),
    ],
    ids=["circle", "brackets", "signs", "references"],
)
def test_depth_gets_a_clear_answer(text, complaint):
    ad = Ad(text)
    assert Scope(ad).attribute(ad, "x") in (UNDEFINED, UNKNOWN)
    assert complaint in ad.flaws[0].message


def test_a_long_flat_chain_is_no_nesting():
    assert value(" || ".join(f'Name == "n{n}"' for n in range(600)), 'Name = "n599";') is True


ATTRIBUTES = 'A = 3; B = 2.5; S = "Ab"; T = true;'
LEAVES = st.sampled_from(["0", "1", "7", "-2", "0.5", "3.0", "true", "false", "undefined", "error", '"ab"', '""', '"12"', '"a,b"', *"ABSTU"])
OPERATORS = ["+", "-", "*", "/", "%", "<", "<=", ">", ">=", "==", "!=", "=?=", "=!=", "&&", "||", "&", "|", "^"]
ONE_ARGUMENT = ["isUndefined", "isError", "isString", "isInteger", "isReal", "isBoolean", "int", "real", "floor", "ceiling", "round", "size", "toUpper"]
TWO_ARGUMENTS = ["strcmp", "stricmp", "stringListMember", "substr", "pow", "quantize"]
EXPRESSIONS = st.recursive(
    LEAVES,
    lambda part: st.one_of(
        st.builds("{} {} {}".format, part, st.sampled_from(OPERATORS), part),
        st.builds("{}({})".format, st.sampled_from(["", "!", "-", *ONE_ARGUMENT]), part),
        st.builds("{}({}, {})".format, st.sampled_from(TWO_ARGUMENTS), part, part),
        st.builds("({} ? {} : {})".format, part, part, part),
        st.builds("ifThenElse({}, {}, {})".format, part, part, part),
        st.builds("member({}, {{ {}, {} }})".format, part, part, part),
    ),
    max_leaves=5,
)


@settings(max_examples=600)
@given(EXPRESSIONS)
def test_the_evaluator_agrees_with_htcondors(expression):
    classad = pytest.importorskip("classad2")
    theirs, ours = classad.ClassAd(f"[ {ATTRIBUTES} X = {expression} ]").eval("X"), value(expression, ATTRIBUTES)
    if isinstance(theirs, classad.Value):
        assert ours in (UNDEFINED if theirs == classad.Value.Undefined else ERROR, UNKNOWN)
    elif ours is not UNKNOWN:
        assert type(ours) is type(theirs)
        assert ours == pytest.approx(theirs) or (math.isnan(ours) and math.isnan(theirs))
