import logging

import requests

API = "https://payments.example.com/v1"
log = logging.getLogger(__name__)


def charge(session: requests.Session, order_id: int, cents: int) -> str:
    response = session.post(f"{API}/charges", json={"reference": order_id, "amount": cents}, timeout=10)
    response.raise_for_status()
    log.info("charged order %s", order_id)
    return response.json()["id"]
