"""Mechanical Turk's fee, which the daemon pays and a plan forecasts."""


def fee(amount: int, slots: int = 1) -> int:
    """The fee on one payment of `amount` cents, for a task with this many slots."""
    percent = 40 if slots >= 10 else 20
    return max(1, (amount * percent + 50) // 100) if amount else 0
