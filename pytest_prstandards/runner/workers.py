"""pytest-xdist. The controller plans and judges; a worker, here or on another machine, only reports.

So no check is asked twice, and a worker needs neither the repository nor a key.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pytest

from .board import Board
from .items import Entry

_INPUT = "pr_standards"


def supply(node: Any, entries: Sequence[Entry], board: Board) -> None:
    """Give a worker the entries, and a channel on which their outcomes will come."""
    _take_turns(node.gateway)
    channel = node.gateway.newchannel()
    node.workerinput[_INPUT] = [tuple(entry) for entry in entries], channel

    def relay() -> None:
        sent = 0
        with suppress(OSError, EOFError):  # The worker has gone.
            channel.receive()  # What is sent before it knows the channel is lost.
            while posts := board.after(sent):
                channel.send(posts)
                sent += len(posts)
            channel.send(board.closed)

    threading.Thread(target=relay, daemon=True).start()


def _take_turns(gateway: Any) -> None:
    """execnet has no lock for sending, so on a full socket our messages and xdist's would run into each other."""
    send, turn = gateway._send, threading.RLock()

    def send_in_turn(*args: Any, **options: Any) -> None:
        with turn:
            send(*args, **options)

    gateway._send = send_in_turn


class Worker:
    def __init__(self, config: Any) -> None:
        if _INPUT not in config.workerinput:
            raise pytest.UsageError("this worker has --pr-standards, but its controller does not")
        entries, channel = config.workerinput[_INPUT]
        self.entries: Sequence[Entry] = [Entry(*entry) for entry in entries]
        self._board, self._channel = Board(), channel
        channel.setcallback(self._receive, endmarker="the controller has stopped")
        channel.send("ready")

    def outcome(self, index: int) -> tuple[str, str]:
        return self._board.wait(index)

    def _receive(self, message: Any) -> None:
        if isinstance(message, str):
            self._board.close(message)
        else:
            for post in message:
                self._board.post(*post)
