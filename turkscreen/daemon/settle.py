"""Settling: tell the market who may work, and pay what is owed."""

import time
from dataclasses import dataclass, field

from turkscreen.daemon.errands import Errands, Patience
from turkscreen.markets.protocol import Marketplace, NotFound, OutOfFunds, Refused
from turkscreen.store import money
from turkscreen.store.database import Store
from turkscreen.store.money import Debt


@dataclass
class Settler:
    store: Store
    market: Marketplace
    address: str
    patience: Patience
    _failures: dict[Debt, tuple[int, float, str]] = field(default_factory=dict)

    def update_access(self, errands: Errands) -> None:
        changes = self.store.rows(
            "SELECT id, name, iif(standing IN ('admitted', 'trusted'), id, 0) AS due FROM workers "
            "WHERE market = ? AND standing != 'new' AND access IS NOT due",
            self.address,
        )
        errands.each("update a worker's access", changes, self._set_access)

    def _set_access(self, change: tuple[int, str, int]) -> None:
        worker, name, number = change
        self.market.set_access(name, number)
        self.store.execute("UPDATE workers SET access = ? WHERE id = ?", number, worker)

    def pay(self, errands: Errands, budget: int, *, unknown_too: bool) -> None:
        for submission, cost in money.wrongly_rejected(self.store):
            if money.committed(self.store) + cost <= budget:
                money.set_payment(self.store, submission, "reward", "due")
        errands.each("pay a worker", money.debts(self.store, unknown=unknown_too), self._pay)

    def _pay(self, debt: Debt) -> None:
        try:
            if debt.kind == "bonus":
                self.market.pay_bonus(debt.remote_id, debt.worker, debt.amount)
                paid = True
            else:
                paid = self.market.settle(debt.remote_id, approve=debt.state != "rejecting")
        except (Refused, OutOfFunds) as error:
            tries, since, _ = self._failures.get(debt, (0, time.time(), ""))
            cure = " Add funds to the account." if isinstance(error, OutOfFunds) else ""
            self._failures[debt] = (tries + 1, since, f"{error}{cure}")
            if isinstance(error, NotFound) and self.patience.is_over(tries + 1, since):
                money.set_payment(self.store, debt.submission, debt.kind, "unknown")
            raise
        money.set_payment(self.store, debt.submission, debt.kind, "paid" if paid else "rejected")
        self._failures.pop(debt, None)

    def stuck(self) -> str:
        """Why, if all that is still owed has been refused for too long to go on waiting."""
        failures = [self._failures.get(debt) for debt in money.debts(self.store)]
        reasons = [f[2] for f in failures if f and self.patience.is_over(f[0], f[1])]
        if not failures or len(reasons) < len(failures):
            return ""
        return (
            f"The marketplace keeps refusing {len(reasons)} payment(s): {reasons[0]} They stay "
            "owed, and `turkscreen run` tries them again."
        )
