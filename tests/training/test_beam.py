from itertools import product

import pytest

torch = pytest.importorskip("torch")

from hilum.nn.beam import beam_search  # noqa: E402

START, END, WORDS = 0, 1, 4


def chains(count, seed):
    """For each input, a Markov chain that ends sooner or later."""
    return torch.randn(count, WORDS, WORDS, generator=torch.Generator().manual_seed(seed)).log_softmax(-1)


def search(tables, width, limit=6):
    def step(rows, tokens):
        nonlocal tables
        tables = tables[rows]
        return tables[torch.arange(len(rows)), tokens]

    return beam_search(step, len(tables), START, END, width, limit)


@pytest.mark.parametrize("seed", range(5))
def test_a_beam_of_one_is_greedy(seed):
    [table] = chains(1, seed)
    path = [START]
    while len(path) < 7 and path[-1] != END:
        path.append(int(table[path[-1]].argmax()))
    assert [found.tokens for found in search(table[None], 1)[0]] == [path[1:-1]] * (path[-1] == END)


def test_a_wide_beam_finds_every_output_in_order_of_score():
    [table] = chains(1, 0)
    paths = [[START, *body, END] for length in range(3) for body in product((0, 2, 3), repeat=length)]
    scores = {tuple(path[1:-1]): float(table[path[:-1], path[1:]].mean()) for path in paths}
    [found] = search(table[None], 64, limit=3)
    assert [tuple(each.tokens) for each in found] == sorted(scores, key=scores.get, reverse=True)
    assert [each.score for each in found] == pytest.approx(sorted(scores.values(), reverse=True))


@pytest.mark.parametrize("width", [2, 3, 8])
def test_inputs_do_not_affect_each_other(width):
    tables = chains(6, width)
    assert search(tables, width) == [search(table[None], width)[0] for table in tables]
