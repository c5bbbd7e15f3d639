import sqlite3

import requests

from . import payments, store


def refund_order(db: sqlite3.Connection, session: requests.Session, email: str, order_id: int) -> None:
    """Refund one of a customer's own orders in full."""
    for order in store.orders_of(db, email):
        if order.id == order_id:
            payments.refund(session, order.payment_id, order.total_cents)
            return
    raise LookupError(f"this customer has no order {order_id}")
