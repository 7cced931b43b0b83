"""UHI JSON against Python's hist: its files load, save and add to their originals, binwise's own pass
the schema, and profiles and binned statistics equal boost-histogram's and SciPy's."""

import itertools
import json

import hist
import numpy as np
import scipy.stats
import uhi.io.json
import uhi.schema
from hist import axis, storage
from lua_host import Lua

N = 400
lua, random = Lua(), np.random.default_rng(1)
reals, integers = random.normal(0.5, 1, N), random.integers(-2, 6, N)
words = random.choice(["a", "#12", "NaN", "é\n", "null"], N)
zeros = np.zeros(N, dtype=int)
samples, weights = random.normal(1e3, 1, N), random.uniform(0.1, 2, N)

# Each axis, and what fills it.
AXES = [
    (axis.Regular(40, -1, 2, name="x", label="the x"), reals),
    (axis.Regular(3, 0.1, 0.7, name="x", flow=False), reals),
    (axis.Regular(3, 0, 1, name="x", underflow=False), reals),
    (axis.Regular(4, 0, 1, name="x", circular=True), reals),
    (axis.Regular(2, 0, 1, name="x", growth=True), reals),
    (axis.Regular(3, 1, 8, name="x", transform=axis.transform.log), np.exp(reals)),
    (axis.Regular(3, 0, 9, name="x", transform=axis.transform.sqrt), np.exp(reals)),
    (axis.Variable([-1, 0, 0.3, 2], name="x", metadata="a note"), reals),
    (axis.Variable([0, 0.3, 1], name="x", circular=True), reals),
    (axis.Integer(0, 4, name="x"), integers),
    (axis.Integer(0, 3, name="x", circular=True), integers),
    (axis.Boolean(name="x"), integers > 0),
    (axis.IntCategory([3, 1], name="x"), integers),
    (axis.IntCategory([], name="x", growth=True), integers),
    (axis.StrCategory(["#12", "a"], name="x"), words),
    (axis.StrCategory([], name="x", growth=True), words),
]
STORAGES = ["Int64", "AtomicInt64", "Double", "Unlimited", "Weight", "Mean", "WeightedMean"]


def dumps(h: hist.Hist) -> str:
    return json.dumps(h, default=uhi.io.json.default)


def loads(text: bytes | str) -> hist.Hist:
    return hist.Hist(json.loads(text, object_hook=uhi.io.json.object_hook))


def saved(expression: str) -> hist.Hist:
    def refuse(constant: str) -> None:
        raise AssertionError(f"{expression} is written with {constant}, which is not JSON")

    text = lua.run(f"return ({expression}):serialize()")
    uhi.schema.validate(json.loads(text, parse_constant=refuse))
    return loads(text)


def assert_close(ours: np.ndarray, theirs: np.ndarray) -> None:
    """The variance of one point is NaN or infinite in Python, or nearly 0."""
    known = np.isfinite(theirs)
    np.testing.assert_allclose(np.nan_to_num(ours)[known], theirs[known], rtol=1e-9, atol=1e-9)


def assert_same(ours: hist.Hist, theirs: hist.Hist) -> None:
    assert ours.storage_type == theirs.storage_type and ours.axes == theirs.axes
    assert (ours.name, ours.label) == (theirs.name, theirs.label)
    assert_close(ours.counts(flow=True), theirs.counts(flow=True))
    assert_close(ours.values(flow=True), theirs.values(flow=True))
    if theirs.storage_type in (storage.Weight, storage.Mean, storage.WeightedMean):
        assert_close(ours.variances(flow=True), theirs.variances(flow=True))


def fill_in_lua(values: np.ndarray, options: dict) -> None:
    if values.dtype.kind == "U":
        lua.run(f"x = require('dkjson').decode([==[{json.dumps(values.tolist())}]==])")
    else:
        lua.lend("x", values)
    for name, array in options.items():
        lua.lend(name, array)
    given = "".join(f"{'weights' if name == 'weight' else name} = {name}," for name in options)
    lua.run(f"h:fill(x, bw.zeros({N}, 'int8'), {{{given}}})")


def check_their_files() -> None:
    for (along, values), kind in itertools.product(AXES, STORAGES):
        options = {"sample": samples} if "Mean" in kind else {}
        options |= {"weight": weights} if "Weight" in kind else {}
        second = axis.IntCategory([0, 1], name="second")
        empty = hist.Hist(along, second, storage=getattr(storage, kind)(), name="h", label="all")
        lua.run(f"h = bw.deserialize([==[{dumps(empty)}]==])")
        assert_same(saved("h"), loads(dumps(empty)))

        original = loads(dumps(empty.fill(values, zeros, **options)))
        lua.run(f"h = bw.deserialize([==[{dumps(empty)}]==])")
        assert lua.run("return h:axes()[1].name") == b"x"
        assert_same(saved("h"), original)
        doubled = empty + empty
        assert_close((saved("h") + original).counts(), doubled.counts())
        assert_close((saved("h") + original).values(), doubled.values())
        assert_close(saved("h + h").values(), doubled.values())

        fill_in_lua(values, options)  # the same points again, by binwise's own axes and cells
        twice = empty.fill(values, zeros, **options)
        amount = {"Mean": "count", "WeightedMean": "sum_of_weights"}.get(kind)
        assert_close(lua.array("h:counts()"), twice.view()[amount] if amount else twice.values())
        if "Mean" in kind:
            assert_close(lua.array("h:means()"), twice.values())
            assert_close(lua.array("h:stds()") ** 2, twice.view().variance)


def check_our_files() -> None:
    lua.lend("x", reals)
    lua.lend("w", weights)
    lua.run("""ids, kinds = (x * 2):cast("int32"), bw.categorical(x:gt(0), {"\\255%", "b"})
        grow = {grow = true, name = "kind"}""")
    for along, column in [
        ("bw.axis.category({}, grow)", "kinds"),
        ("bw.axis.category({0, 1})", "ids"),
        ("bw.axis.step(0.25, {origin = 0.1})", "x"),
        ("bw.axis.exponential({scale = 1})", "x"),
        ("bw.axis.exponential()", "x * 0"),
    ]:
        for made, options in [
            ("accumulator", "{}"),
            ("accumulator", "{weights = w}"),
            ("profile", "{sample = x}"),
            ("profile", "{sample = x, weights = w}"),
        ]:
            lua.run(f"h = bw.{made}({along})")
            assert not saved("h").values(flow=True).any()
            lua.run(f"h:fill({column}, {options})")
            ours = lua.array("h:means()" if made == "profile" else "h:counts()")
            assert_close(saved("h").values(), ours)
    assert saved("bw.sketch()").sum() == 0 and saved("bw.sketch():fill(x)").sum() == N


def check_binned_statistic() -> None:
    lua.lend("x", reals)
    lua.lend("y", samples)
    for name in "count sum mean std median min max".split():
        theirs = scipy.stats.binned_statistic(reals, samples, name, bins=60).statistic
        ours = lua.array(f'bw.binned_statistic(x, y, {{statistic = "{name}", bins = 60}})')
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


check_their_files()
check_our_files()
check_binned_statistic()
print(f"{len(AXES)} axes in {len(STORAGES)} storages agree with hist, and statistics with SciPy")
