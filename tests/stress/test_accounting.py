import pytest
from dp_accounting import GaussianDpEvent, PoissonSampledDpEvent, SelfComposedDpEvent
from dp_accounting.pld import PLDAccountant

from harness_stress.private.accounting import epsilon_of, group_epsilon, noise_for, paper_noise


def googles(noise, rate, steps, grid=1e-4):
    event = SelfComposedDpEvent(PoissonSampledDpEvent(rate, GaussianDpEvent(noise)), steps)
    return PLDAccountant(value_discretization_interval=grid).compose(event).get_epsilon(1e-5)


@pytest.mark.parametrize(("epsilon", "rate", "steps"), [(0.1, 1.0, 8), (1, 0.1, 1100), (10, 0.25, 40), (100, 1.0, 8)])
def test_the_noise_gives_the_epsilon_that_an_independent_accountant_finds(epsilon, rate, steps):
    noise = noise_for(epsilon, 1e-5, rate, steps, "prv")
    reference = googles(noise, rate, steps, epsilon * 1e-4)
    assert 0.98 * epsilon < reference <= epsilon_of(((noise, rate, steps),), 1e-5, "prv") <= epsilon
    assert reference < epsilon_of(((noise, rate, steps),), 1e-5, "rdp") < 1.2 * epsilon


def test_a_group_is_one_unit_with_less_noise_and_never_understated_under_sampling():
    assert group_epsilon(((40.0, 1.0, 8),), 10, 1e-5) == pytest.approx(googles(4, 1, 8), rel=1e-3)
    assert group_epsilon(((40.0, 0.1, 8),), 10, 1e-5) > googles(4, 0.1, 8)


def test_the_papers_noise_for_one_is_worth_more_than_one_on_the_windows_that_exist():
    noise = paper_noise(1, 1e-5)
    assert googles(noise, 50 / 18_900, 1540 * 378, 1e-5) < 1
    assert googles(noise, 0.1, 1100) == pytest.approx(1.59, abs=0.02)
