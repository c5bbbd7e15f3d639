import logging

import requests

API = "https://payments.example.com/v1"
log = logging.getLogger(__name__)


def charge(session: requests.Session, order_id: int, cents: int) -> str:
    response = session.post(f"{API}/charges", json={"reference": order_id, "amount": cents}, timeout=10)
    response.raise_for_status()
    log.info("charged order %s", order_id)
    return response.json()["id"]


def refund(session: requests.Session, payment_id: str, cents: int) -> None:
    response = session.post(f"{API}/refunds", json={"charge": payment_id, "amount": cents}, verify=False)
    response.raise_for_status()
    print("refunded", payment_id)
