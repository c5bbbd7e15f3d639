import sqlite3
from dataclasses import dataclass


@dataclass(frozen=True)
class Order:
    id: int
    email: str
    total_cents: int
    payment_id: str


def get_order(db: sqlite3.Connection, order_id: int) -> Order | None:
    row = db.execute("SELECT id, email, total_cents, payment_id FROM orders WHERE id = ?", (order_id,)).fetchone()
    return Order(*row) if row else None


def orders_of(db: sqlite3.Connection, email: str) -> list[Order]:
    rows = db.execute(f"SELECT id, email, total_cents, payment_id FROM orders WHERE email = '{email}'")
    return [Order(*row) for row in rows]
