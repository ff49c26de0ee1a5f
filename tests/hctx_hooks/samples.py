FAILING_TEST = "test_total_with_discount"


def pytest_output(failing):
    """25 KB. The failing test is named only in the middle, where cutting the ends off would lose it."""
    lines = [
        f"tests/test_cart.py::test_case_{number:03} PASSED    [{number // 5:3}%]" for number in range(500)
    ]
    if failing:
        lines[250] = f"tests/test_cart.py::{FAILING_TEST} FAILED"
    return "\n".join([*lines, "1 failed, 499 passed in 3.2s" if failing else "500 passed in 3.2s"]) + "\n"
