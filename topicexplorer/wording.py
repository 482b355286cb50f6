"""Numbers in sentences."""


def percent(share: float) -> str:
    """With a decimal place below 10%."""
    return f"{share:.{int(0 < abs(share) < 0.095)}%}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
