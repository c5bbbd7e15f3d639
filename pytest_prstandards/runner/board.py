"""Where outcomes are posted as they arrive, and waited for."""

from __future__ import annotations

import threading

Posted = tuple[int, str, str]  # an entry's index, its outcome, its text
POLL = 0.2  # On Windows, Ctrl-C does not interrupt a wait.


class Board:
    def __init__(self) -> None:
        self._log: list[Posted] = []
        self._outcomes: dict[int, tuple[str, str]] = {}
        self._news = threading.Condition()
        self.closed: str | None = None  # why nothing more will come

    def post(self, index: int, outcome: str, text: str) -> None:
        with self._news:
            self._log.append((index, outcome, text))
            self._outcomes[index] = outcome, text
            self._news.notify_all()

    def close(self, why: str) -> None:
        with self._news:
            self.closed = self.closed or why
            self._news.notify_all()

    def wait(self, index: int) -> tuple[str, str]:
        while index not in self._outcomes and not self.closed:
            with self._news:
                self._news.wait_for(lambda: index in self._outcomes or self.closed, POLL)
        return self._outcomes.get(index) or ("error", self.closed or "")

    def after(self, count: int) -> list[Posted]:
        """All but the first `count` posts, once there are any. Empty when the board is closed."""
        with self._news:
            self._news.wait_for(lambda: len(self._log) > count or self.closed)
            return self._log[count:]
