import pytest
import torch

pytest.register_assert_rewrite("comparing")


@pytest.fixture(autouse=True)
def fresh_start():
    """Each test has its own seeded numbers and its own compiled code, and needs no gradients."""
    torch.manual_seed(0)
    torch.compiler.reset()
    with torch.no_grad():
        yield
