"""A stand-in for Usable's REST API: read, list, types, the system prompt and create."""

import re
import uuid

from .server import Response, Server

TOKEN = "usable-test-token"
WORKSPACE = "a0000000-0000-4000-8000-00000000000a"
TYPES = {
    name: f"b0000000-0000-4000-8000-00000000000{number}"
    for number, name in enumerate(("Knowledge", "Recipe", "Solution", "Template", "Instruction Set"))
}


class FakeUsable(Server):
    """`env` points the product here. `add` stores a fragment, and `created` holds those that were posted."""

    def __init__(self, port=0):
        super().__init__(port)
        self.url = f"{self.origin}/api"
        self.env = {"PR_STANDARDS_USABLE_URL": self.url, "PR_STANDARDS_WORKSPACE": WORKSPACE, "USABLE_API_TOKEN": TOKEN}
        self.fragments, self.created = {}, []
        self.system_prompt = "Prefer small functions."
        self.read_only = False
        self.rate_limit = 100  # requests in the server's life, as if it lasted a minute
        self.largest_page = 500
        self.tells_total = True

    def add(self, title, content, *, tags=(), kind="Knowledge", **fields):
        """Store a fragment and return its id. `fields` are the API's, such as `status` or `workspaceId`."""
        row = {
            "id": str(uuid.uuid5(uuid.NAMESPACE_OID, str(len(self.fragments)))),
            "workspaceId": WORKSPACE,
            "fragmentTypeId": TYPES[kind],
            "title": title,
            "content": content,
            "summary": None,
            "tags": list(tags),
            "status": "active",
            "createdAt": "2026-01-01T00:00:00Z",
            "updatedAt": "2026-01-01T00:00:00Z",
        } | fields
        self.fragments[row["id"]] = row
        return row["id"]

    def answer(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return _error(401, "Unauthorized")
        if len(self.requests) > self.rate_limit:
            return Response({"error": "Too many requests"}, 429, {"Retry-After": "600"})
        match [request.method, *request.path.strip("/").split("/")]:
            case ["GET", "api", "memory-fragments", name]:
                return self._read(name, request.query)
            case ["GET", "api", "memory-fragments"]:
                return self._list(request.query)
            case ["POST", "api", "memory-fragments"]:
                return self._create(request.json)
            case ["GET", "api", "workspaces", workspace, "fragment-types"] if workspace == WORKSPACE:
                return Response({"fragmentTypes": [{"id": TYPES[name], "name": name} for name in TYPES]})
            case ["GET", "api", "workspaces", workspace, "mcp-system-prompt"] if workspace == WORKSPACE:
                return Response({"success": True, "systemPrompt": self.system_prompt, "workspaceId": WORKSPACE})
        return _error(404, "Not found")

    def _read(self, name, query):
        by_key = (row for row in self._rows(query) if row.get("key") == name)
        row = self.fragments.get(name) or next(by_key, None)
        return Response({"success": True, "fragment": row, "userRole": "owner"}) if row else _error(404, "Not found")

    def _rows(self, query):
        return [row for row in list(self.fragments.values()) if [row["workspaceId"]] == query.get("workspaceId")]

    def _list(self, query):
        limit, offset = int(query.get("limit", [20])[0]), int(query.get("offset", [0])[0])
        if "workspaceId" not in query or not 5 <= limit <= 500:
            return _error(400, "Invalid query")
        # The API does not say whether several tags mean any or all, nor which statuses it lists: assume the worst.
        rows = [row for row in self._rows(query) if set(query.get("tags", [])) <= set(row["tags"])]
        rows = [row for row in rows if query.get("fragmentTypeId") in (None, [row["fragmentTypeId"]])]
        page = rows[offset : offset + min(limit, self.largest_page)]
        total = {"totalCount": len(rows)} if self.tells_total else {}
        paging = {"limit": limit, "offset": offset}
        return Response({"success": True, "fragments": page, "count": len(page), "pagination": paging} | total)

    def _create(self, body):
        if self.read_only:
            return _error(403, "Missing scope fragments.create")
        tags, key = body.get("tags", []), body.get("key")
        if not (
            all(body.get(field) for field in ("title", "summary", "content"))
            and body.get("workspaceId") == WORKSPACE
            and body.get("fragmentTypeId") in TYPES.values()
            and len(body["title"]) <= 500
            and len(tags) <= 20
            and all(re.fullmatch(r"[a-zA-Z0-9_:-]{1,50}", tag) for tag in tags)
            and (key is None or re.fullmatch(r"[a-zA-Z0-9_-]{1,255}", key))
        ):
            return _error(400, "Invalid fragment")
        if key and any(row.get("key") == key for row in self.fragments.values()):
            return _error(400, "The key is taken")
        created = self.add(**body)
        self.created.append(self.fragments[created])
        return Response({"success": True, "fragmentId": created, "status": "processing", "message": "Queued"})


def _error(status, text):
    return Response({"error": text}, status)
