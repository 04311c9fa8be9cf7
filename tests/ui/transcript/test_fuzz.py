import pytest

from tests.ui.transcript.fuzz import check


@pytest.mark.parametrize("first_seed", range(0, 30, 10))
async def test_random_threads_are_laid_out_within_the_rules(first_seed):
    for seed in range(first_seed, first_seed + 10):
        await check(seed)
