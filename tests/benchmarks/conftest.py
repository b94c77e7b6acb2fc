import pytest

MEASURED = []


@pytest.fixture(autouse=True)
def noted(request):
    benchmark = request.getfixturevalue("benchmark") if "benchmark" in request.fixturenames else None
    yield
    if benchmark and benchmark.stats:
        MEASURED.append((request.node.name, benchmark.stats["min"], dict(benchmark.extra_info)))


def pytest_terminal_summary(terminalreporter):
    if MEASURED:
        terminalreporter.section("times as fast as the peer")
    for name, seconds, figures in MEASURED:
        ratio = f"{figures.pop('ratio'):8.2f}" if "ratio" in figures else " no peer"
        more = "".join(f", {word} {value:.4g}" for word, value in figures.items() if isinstance(value, float))
        terminalreporter.line(f"{ratio}  {name.removeprefix('test_')}: {seconds:.4g} s{more}")
