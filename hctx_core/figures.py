"""How figures are written, wherever they are shown. A loss keeps its sign."""


def money(dollars: float) -> str:
    cents = round(dollars * 100)
    return f"{'-' if cents < 0 else ''}${abs(cents) / 100:,.2f}"


def money_saved(dollars: float) -> str:
    return f"{money(abs(dollars))} {'lost' if dollars < 0 else 'saved'}"


def net_saving(share: float) -> str:
    return f"an estimated net {'loss' if share < 0 else 'saving'} of {abs(share):.1%}"


def counted(count: int, noun: str) -> str:
    """Such as `1 fold` or `1,200 folds`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def short_count(count: float) -> str:
    """1234567 as 1.23M."""
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if abs(count) >= size * 0.9995:
            return f"{count / size:.3g}{unit}" if abs(count) < size * 999.5 else f"{count / size:,.0f}{unit}"
    return f"{count:.0f}"


def readable_size(size: int) -> str:
    if size < 1000:
        return f"{size} B"
    return f"{size / 1e3:.1f} KB" if size < 1e6 else f"{size / 1e6:.1f} MB"
