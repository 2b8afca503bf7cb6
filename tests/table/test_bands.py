import pytest

from cawnb.table.bands import reading_order


@pytest.mark.parametrize(
    "ordered",
    [
        ["<=20", "20-30", "30-100", ">100"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["Under $5,000", "$5,000 to $19,999", "$20,000 or more", "refused"],
        ["(-inf,-2.5]", "(-2.5,10]", "(10,100]", "(100,1000]"],
        ["up to 3.5", "over 3.5, up to 12", "over 12"],
        ["<500", "500-1k", "1k-10k", "10k+"],
        ["Apple", "job-2", "job-10", "ward 1", "Zebra"],
        ["0.25", "0.5", "1.2.9", "1.2.10"],
    ],
)
def test_bands_come_in_the_order_that_a_person_would_write(ordered):
    backwards = ordered[::-1]
    assert sorted(backwards, key=reading_order) == ordered
