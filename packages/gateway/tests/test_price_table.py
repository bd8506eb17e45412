import genai_prices
import pytest

from skillprobe_gateway.exchange import Tokens
from skillprobe_gateway.price_table import cost, listed_rates


@pytest.mark.parametrize(
    ("provider", "model"), [("anthropic", "claude-haiku-5-5"), ("openai", "gpt-5.5"), ("google", "gemini-2.5-pro")]
)
def test_our_sum_is_the_price_tables_own_in_every_tier(provider, model):
    for size in (1_000, 100_000, 200_000, 200_001, 500_000):
        usage = genai_prices.Usage(
            input_tokens=size,
            output_tokens=700,
            cache_read_tokens=300,
            cache_write_tokens=200,
            cache_write_1h_tokens=50,
        )
        theirs = genai_prices.calc_price(usage, model, provider_id=provider).total_price
        assert cost(listed_rates(provider, model), Tokens(size, 700, 300, 200, 50)) == pytest.approx(float(theirs))


def test_an_answer_is_kept_for_the_day_and_a_damaged_or_old_one_is_looked_up_again(tmp_path):
    def input_rate(name, content):
        (tmp_path / name).write_text(content)
        return listed_rates("anthropic", "claude-haiku-4-5", tmp_path / name)["input"]

    assert input_rate("damaged", "{") == [(-1, 1.0)]
    edited = (tmp_path / "damaged").read_text().replace('"input":[[-1,1.0]]', '"input":[[-1,7.0]]')
    assert input_rate("today", edited) == [(-1, 7.0)]
    assert input_rate("old", edited.replace(" 20", " 19")) == [(-1, 1.0)]
