"""What the REST APIs of all forges have in common."""

from __future__ import annotations

import asyncio
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from ..http import Http, HttpError, failure, json_of
from ..lazy import httpx
from .base import CI, REPORT_PREFIX, Comment, Forge, LineComment

T = TypeVar("T")
Reader = Callable[[Any], T]
TIMEOUT = 20
MAX_PAGE_BYTES = 64 * 2**20  # A page holds a hundred comments, and Gitea sends them all at once.


class RestForge(Forge, ABC):
    """The base of every forge.

    To add one, subclass this in a new file, set the attributes below, and add a line to `registry.FORGES`. The class
    says what its pull request URLs look like and which variables hold its token, so every CI system finds it.
    `init` offers it once `commands/init_workflows.py` has a workflow for it, and `stats` reads it once it is in
    `merged.READERS`.
    """

    name: ClassVar[str]
    hosts: ClassVar[tuple[str, ...]]  # the public ones
    pull_url: ClassVar[str]  # a regular expression with the groups `server`, `repository` and `number`
    file_path: ClassVar[str]  # after the repository's URL; its query asks for the source view, which has line numbers
    pull_ref: ClassVar[str]
    permissions: ClassVar[dict[str, str]]  # what the token needs, by kind of request

    def __init__(self, ci: CI, http: Http, token: str) -> None:
        self.ci, self._http, self._token = ci, http, token
        self.number = ci.pull.number if ci.pull else None
        self._login: str | None = None
        self._asking_login = asyncio.Lock()
        self._known_ids: set[int] = set()

    @staticmethod
    @abstractmethod
    def api_url(server: str) -> str: ...

    @staticmethod
    @abstractmethod
    def token_variables(ci: CI) -> tuple[str, ...]:
        """Return the variables that can hold a token for this server."""

    @abstractmethod
    def _headers(self) -> dict[str, str]: ...

    @abstractmethod
    async def _ask_login(self) -> str: ...

    @abstractmethod
    async def _list_comments(self) -> list[Comment]: ...

    @abstractmethod
    async def _add_comment(self, body: str) -> Comment:
        """Post a comment, with no retry."""

    def allow_time(self, seconds: float) -> None:
        self._http.deadline = max(self._http.deadline, time.monotonic() + seconds)

    async def login(self) -> str:
        async with self._asking_login:
            self._login = self._login or await self._ask_login()
        return self._login

    async def comments(self) -> list[Comment]:
        comments = await self._list_comments() if self.number else []
        self._known_ids.update(comment.id for comment in comments)
        return comments

    async def post(self, body: str) -> Comment:
        earlier = frozenset(self._known_ids)

        async def find_created() -> Comment | None:
            login = await self.login()
            new = [each for each in await self.comments() if each.id not in earlier and each.author == login]
            return next((each for each in new if each.body.strip() == body.strip()), None)  # A forge may strip it.

        return await self._create_once(lambda: self._add_comment(body), find_created)

    async def _create_once(
        self, create: Callable[[], Awaitable[T]], find_created: Callable[[], Awaitable[T | None]]
    ) -> T:
        """Create something, with retries. A request that timed out may have worked, so each retry looks first."""
        sent = False

        async def attempt() -> T:
            nonlocal sent
            if sent and (found := await find_created()):
                return found
            sent = True
            return await create()

        return await self._http.retry(attempt)

    async def _comment_on_lines(
        self,
        url: str,
        comments: Sequence[LineComment],
        payload: Callable[[Sequence[LineComment]], object],
        refusal_status: int,
    ) -> bool:
        """Post comments on lines. Return False if the forge answers `refusal_status`, as it cannot place one."""

        async def create() -> object:
            return await self._send("POST", url, "review", json=payload(comments))

        async def find_created() -> object:
            nonlocal comments
            comments = await self._not_yet_posted(comments)
            return not comments

        with self._ignoring(refusal_status):
            await self._create_once(create, find_created)
            return True
        return False

    async def _not_yet_posted(self, comments: Sequence[LineComment]) -> list[LineComment]:
        """Return those that are not on their lines yet. A thread that is being replaced can have the same text."""
        login = await self.login()
        ours = [thread for thread in await self.threads() if thread.comment.author == login]
        posted = {(thread.path, thread.line, thread.comment.body.strip()) for thread in ours}
        return [each for each in comments if (each.path, each.line, each.body.strip()) not in posted]

    async def _confirm_edits(self, comments: list[Comment], query: str, **variables: object) -> list[Comment]:
        """Correct each comment's `edited` through GraphQL, if any of them could be a command.

        REST has only `updated_at`, which moves with a reaction and may miss a quick edit. Without GraphQL, that
        stands. `query` takes `$after`, and names its fields as `_read_edit` expects them.
        """
        edited: dict[int, bool] = {}
        others = (each for each in comments if not each.body.startswith(REPORT_PREFIX))
        if any(each.edited or "@" in each.body for each in others):
            with suppress(HttpError):
                edited = dict(await self._graphql_list(query, _read_edit, **variables))
        return [replace(each, edited=edited.get(each.id, each.edited)) for each in comments]

    async def _graphql_list(self, query: str, read: Reader[T], **variables: object) -> list[T]:
        """Return the nodes of every page. `query` takes `$after`, and calls its list `repository.pull.entries`."""

        def read_page(data: Any) -> tuple[list[T], str | None]:
            page = data["repository"]["pull"]["entries"]
            cursor = page["pageInfo"]["endCursor"] if page["pageInfo"]["hasNextPage"] else None
            return [read(node) for node in page["nodes"]], cursor

        return await self._graphql_pages(query, read_page, **variables)

    async def _graphql_pages(
        self, query: str, read_page: Reader[tuple[list[T], str | None]], **variables: object
    ) -> list[T]:
        """Gather the entries of each page, for as long as `read_page` gives the cursor of another."""
        entries: list[T] = []
        cursor = None
        while True:
            found, cursor = await self._graphql(query, read_page, **variables, after=cursor)
            entries += found
            if not cursor:
                return entries

    async def _graphql(self, query: str, read: Reader[T], **variables: object) -> T:
        url = re.sub(r"/v\d$", "", self.ci.api_url) + "/graphql"
        response = await self._request("POST", url, "login", json={"query": query, "variables": variables})
        return self._read(response, lambda reply: read(reply["data"]))

    async def _get(self, url: str, permission: str, read: Reader[T], **params: object) -> T:
        return self._read(await self._request("GET", url, permission, params=params), read)

    async def _list(self, url: str, permission: str, read: Reader[T], key: str = "", **params: object) -> list[T]:
        """Return the entries of every page. Pages are asked for by number: a link could lead the token elsewhere."""

        def read_page(data: Any) -> list[T]:
            if key:
                data = data[key]
            return [read(entry) for entry in data]

        entries: list[T] = []
        page = 1
        while True:
            response = await self._request("GET", url, permission, params={**params, **self._page(page)})
            found = self._read(response, read_page)
            entries += found
            if not self._has_more(response, len(found), len(entries)):
                return entries
            page += 1

    def _page(self, number: int) -> dict[str, int]:
        return {"per_page": 100, "page": number}

    def _has_more(self, response: httpx.Response, on_page: int, so_far: int) -> bool:
        return "next" in response.links or bool(response.headers.get("x-next-page"))

    async def _request(self, method: str, url: str, permission: str, **options: Any) -> httpx.Response:
        """Send a request that is safe to repeat, with retries."""
        return await self._http.retry(lambda: self._send(method, url, permission, **options))

    async def _send(self, method: str, url: str, permission: str, **options: Any) -> httpx.Response:
        limits = {"timeout": TIMEOUT, "max_bytes": MAX_PAGE_BYTES}
        response = await self._http.send(method, url, headers=self._headers(), **limits, **options)
        if not response.is_success:
            raise self._error_for(response, permission)
        return response

    def _error_for(self, response: httpx.Response, permission: str) -> HttpError:
        status = response.status_code
        if status == 401:
            variables = " or ".join(self.token_variables(self.ci))
            return HttpError(f"{self.name} refused the token (401): check {variables}", status=status)
        if status == 403 and self.ci.read_only:
            return HttpError("a job for a fork or for Dependabot has a read-only token", status=status)
        if status in (403, 404):
            advice = f"the token needs {self.permissions[permission]} on {self.ci.repository}"
            return HttpError(f"{self.name} answered {status}: {advice}", status=status)
        return failure(response)

    def _read(self, response: httpx.Response, read: Reader[T]) -> T:
        try:
            return read(json_of(response))
        except (LookupError, TypeError, AttributeError, ValueError):
            raise HttpError(f"{response.url.netloc.decode()} does not answer like {self.name}'s API") from None

    @staticmethod
    @contextmanager
    def _ignoring(*statuses: int) -> Iterator[None]:
        """Suppress an HttpError that has one of these statuses and is not temporary."""
        try:
            yield
        except HttpError as error:
            if error.status not in statuses or error.retryable:
                raise


def _read_edit(node: Any) -> tuple[int, bool]:
    return trailing_id(node["name"]), node["edit"] is not None


def trailing_id(name: str) -> int:
    """Return the REST id of a comment from its URL or its GraphQL id, both of which end with it."""
    return int(re.split(r"\D", name)[-1])
