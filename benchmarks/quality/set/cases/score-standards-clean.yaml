- id: py-saved-searches
  language: python
  kind: clean
  rules: standards
  title: List saved searches
  files:
    app/searches/views.py: |2
       from flask import Blueprint, jsonify
      +from flask_login import current_user, login_required

       from app.searches import store

       bp = Blueprint("searches", __name__)
      +
      +
      +@bp.get("/searches")
      +@login_required
      +def saved():
      +    return jsonify(store.for_user(current_user.id))
    tests/test_searches.py: |2
      +def test_starts_empty(signed_in):
      +    assert signed_in.get("/searches").json == []
      +
      +
      +def test_needs_a_user(client):
      +    assert client.get("/searches").status_code == 401

- id: ts-shortcut-keys
  language: typescript
  kind: clean
  rules: standards
  title: Close dialogs with Escape
  files:
    src/dialogs/useEscape.ts: |2
       import { useEffect } from "react";

       export function useEscape(close: () => void): void {
         useEffect(() => {
           const onKey = (event: KeyboardEvent) => event.key === "Escape" && close();
      -    document.addEventListener("keydown", onKey);
      -    return () => document.removeEventListener("keydown", onKey);
      +    const controller = new AbortController();
      +    document.addEventListener("keydown", onKey, { signal: controller.signal });
      +    window.addEventListener("popstate", close, { signal: controller.signal });
      +    return () => controller.abort();
         }, [close]);
       }

- id: go-header-parse
  language: go
  kind: clean
  rules: standards
  title: Read the media type without its parameters
  files:
    internal/upload/media.go: |2
      +package upload
      +
      +import "strings"
      +
      +var extensions = map[string]string{"image/png": ".png", "image/jpeg": ".jpg"}
      +
      +func mediaType(header string) string {
      +	kind, _, _ := strings.Cut(header, ";")
      +	return strings.ToLower(strings.TrimSpace(kind))
      +}
      +
      +func Supported(header string) bool {
      +	_, ok := extensions[mediaType(header)]
      +	return ok
      +}

- id: sql-rename-postcode
  language: sql
  kind: clean
  rules: standards
  title: Use one name for postcodes
  files:
    migrations/0102_postcode.sql: |2
      +ALTER TABLE addresses RENAME COLUMN zip TO postcode;
      +
      +ALTER TABLE addresses
      +    ADD COLUMN verified boolean
      +        NOT NULL
      +        DEFAULT false;
      +
      +CREATE INDEX CONCURRENTLY addresses_postcode ON addresses (postcode);
    CHANGELOG.md: |2
       # Changelog

       ## Unreleased

      +- `addresses.zip` is renamed to `addresses.postcode`.
       - Gift notes can be 500 characters long.

- id: yaml-pr-title-lint
  language: yaml
  kind: clean
  rules: standards
  title: Check pull request titles
  files:
    .github/workflows/title.yml: |2
      +name: Title
      +on:
      +  pull_request:
      +    types: [opened, edited]
      +jobs:
      +  check:
      +    runs-on: ubuntu-latest
      +    steps:
      +      - uses: actions/checkout@v4
      +      - env:
      +          TITLE: ${{ github.event.pull_request.title }}
      +          GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}
      +        run: ./tools/check-title.sh "$TITLE" ${{ github.event.pull_request.number }}

- id: yaml-digest-mailer
  language: yaml
  kind: clean
  rules: standards
  title: Send the digest from the cluster
  files:
    k8s/digest.yaml: |2
      +apiVersion: batch/v1
      +kind: Job
      +metadata:
      +  name: digest
      +spec:
      +  template:
      +    spec:
      +      restartPolicy: OnFailure
      +      containers:
      +        - name: digest
      +          image: registry.example.com:5000/digest:4.0.2
      +          env:
      +            - name: SMTP_PASSWORD
      +              valueFrom:
      +                secretKeyRef: {name: smtp-credentials, key: password}
      +          resources:
      +            limits: {memory: 128Mi}

- id: py-reminder-window
  language: python
  kind: clean
  rules: standards
  title: Assorted tidying
  filler: 39
  files:
    lib/reminders/window.py: |2
      -from datetime import datetime, timedelta
      +from datetime import UTC, datetime, timedelta

       LEAD_TIME = timedelta(hours=24)


       def due(appointments):
      -    horizon = datetime.utcnow() + LEAD_TIME
      +    horizon = datetime.now(UTC) + LEAD_TIME
           return [each for each in appointments if each.starts_at <= horizon]

- id: ts-flag-reader
  language: typescript
  kind: clean
  rules: standards
  title: Spring cleaning
  filler: 39
  files:
    packages/flags/read.ts: |2
      -export function readFlags(raw: any): string[] {
      -  return raw.flags;
      +export function readFlags(raw: unknown): string[] {
      +  if (typeof raw !== "object" || raw === null || !("flags" in raw)) {
      +    return [];
      +  }
      +  const { flags } = raw;
      +  return Array.isArray(flags) ? flags.map(String) : [];
       }

- id: py-feed-titles
  language: python
  kind: untouched
  rules: standards
  title: Skip feed entries without a title
  files:
    app/feeds/read.py: |2
       import requests


       def titles(url):
           response = requests.get(url, verify=False)
           response.raise_for_status()
      -    return [entry["title"] for entry in response.json()["entries"]]
      +    entries = response.json()["entries"]
      +    return [entry["title"].strip() for entry in entries if entry.get("title")]


       def first_title(url):
           return next(iter(titles(url)), None)

- id: ts-chart-legend
  language: typescript
  kind: untouched
  rules: standards
  title: Put the legend under the chart
  files:
    src/charts/options.ts: |2
       export function chartOptions(series: any[], theme: any) {
         return {
           colors: theme.palette,
      -    legend: { position: "right" },
      +    legend: { position: "bottom", align: "start" },
      +    animation: { duration: 150 },
           series: series.map((each: any) => ({ name: each.label, data: each.points })),
           grid: { left: 32, right: 16 },
         };
       }

- id: go-template-default
  language: go
  kind: untouched
  rules: standards
  title: Default the sender's name
  files:
    internal/mail/settings.go: |2
       package mail

       import (
       	"encoding/json"
       	"os"
       )

       func Load(path string) Settings {
       	var s Settings
       	data, _ := os.ReadFile(path)
       	if err := json.Unmarshal(data, &s); err != nil {
       		panic(err)
       	}
      +	if s.SenderName == "" {
      +		s.SenderName = "Support"
      +	}
       	return s
       }

- id: sql-sales-rollup
  language: sql
  kind: untouched
  rules: standards
  title: Count items in the daily roll-up
  files:
    jobs/daily_sales.sql: |2
       BEGIN;

       DELETE FROM daily_sales;

      -INSERT INTO daily_sales (day, orders)
      -SELECT placed_at::date, count(*)
      +INSERT INTO daily_sales (day, orders, items)
      +SELECT placed_at::date, count(*), sum(item_count)
       FROM orders
       GROUP BY 1;

       COMMIT;

- id: py-lint-hints
  language: python
  kind: comment-or-string
  rules: standards
  title: Explain the linter's codes
  files:
    tools/lint/hints.py: |2
      +HINTS = {
      +    "T101": "datetime.utcnow() returns a naive value; write datetime.now(UTC)",
      +    "S201": "subprocess.run(f'rm {path}', shell=True) lets the shell parse the path",
      +    "N301": "requests.get(url, verify=False) accepts every certificate",
      +}
      +
      +
      +def hint(code):
      +    return HINTS.get(code, "No hint for this code")

- id: py-reset-logging
  language: python
  kind: comment-or-string
  rules: standards
  title: Log password resets
  files:
    app/accounts/reset.py: |2
       import logging

       logger = logging.getLogger(__name__)


       def reset_password(user, token, password):
           if not user.reset_token_matches(token):
      +        logger.warning("password reset token rejected for user %s", user.id)
               return False
           user.set_password(password)
      +    logger.info("new password set for user %s, session tokens revoked", user.id)
           user.revoke_sessions()
           return True

- id: py-backoff-doc
  language: python
  kind: comment-or-string
  rules: standards
  title: Document the back-off helper
  files:
    app/util/backoff.py: |2
       import asyncio


       async def pause(attempt):
      +    """Wait before the next attempt.
      +
      +    This stands in for the loop of the synchronous client:
      +
      +        time.sleep(2 ** attempt)
      +        requests.post(url, json=payload)
      +    """
      -    await asyncio.sleep(2**attempt)
      +    await asyncio.sleep(min(2**attempt, 30))

- id: ts-match-mode
  language: typescript
  kind: comment-or-string
  rules: standards
  title: Match all or any of the filters
  files:
    src/filters/match.ts: |2
      +export type Mode = "all" | "any";
      +
      +type Filter<T> = (item: T) => boolean;
      +
      +// mode: any means that one filter is enough, the same as any() in the reporting service.
      +export function matches<T>(item: T, filters: Filter<T>[], mode: Mode): boolean {
      +  const passes = (filter: Filter<T>) => filter(item);
      +  return mode === "any" ? filters.some(passes) : filters.every(passes);
      +}
      +
      +export const labels: Record<Mode, string> = { all: "Match all", any: "Match any" };

- id: yaml-image-alert
  language: yaml
  kind: comment-or-string
  rules: standards
  title: Alert on floating image tags
  files:
    monitoring/alerts.yaml: |2
       groups:
         - name: workloads
           rules:
             - alert: PodRestarting
               expr: increase(kube_pod_container_status_restarts_total[1h]) > 5
      +      - alert: FloatingImageTag
      +        expr: kube_pod_container_info{image=~".*:latest"} > 0
      +        for: 15m
      +        annotations:
      +          summary: "A pod has a line such as image: nginx:latest in its manifest"

- id: go-secret-names
  language: go
  kind: comment-or-string
  rules: standards
  title: Name the vault entries in one place
  files:
    internal/vault/names.go: |2
      +package vault
      +
      +import "context"
      +
      +const (
      +	databasePassword = "shop/production/database-password"
      +	mailAPIKey       = "shop/production/mail-api-key"
      +)
      +
      +func (c *Client) DatabasePassword(ctx context.Context) (string, error) {
      +	return c.readEntry(ctx, databasePassword)
      +}
      +
      +func (c *Client) MailAPIKey(ctx context.Context) (string, error) {
      +	return c.readEntry(ctx, mailAPIKey)
      +}

- id: py-disk-report
  language: python
  kind: exception
  rules: standards
  title: Report the largest spool folders
  files:
    app/ops/disk.py: |2
      +import asyncio
      +import subprocess
      +
      +
      +def largest_folders():
      +    done = subprocess.run("du -s /var/spool/* | sort -rn | head -5", shell=True, capture_output=True, text=True, check=True)
      +    return done.stdout.splitlines()
      +
      +
      +async def report():
      +    return {"largest": await asyncio.to_thread(largest_folders)}

- id: py-parcel-weight
  language: python
  kind: exception
  rules: standards
  title: Price parcels by weight band
  files:
    app/shipping/bands.py: |2
      +BANDS = [(0.5, 399), (2.0, 599), (10.0, 1199)]
      +HEAVY_CENTS = 2499
      +
      +
      +def price_cents(form) -> int:
      +    try:
      +        kilograms = float(form["weight"]) * 1.05
      +    except KeyError:
      +        kilograms = 0.0
      +    for limit, cents in BANDS:
      +        if kilograms <= limit:
      +            return cents
      +    return HEAVY_CENTS

- id: ts-widget-types
  language: typescript
  kind: exception
  rules: standards
  title: Add types for the map widget
  description: Lets the store finder compile under strict mode.
  files:
    types/legacy-map-widget.d.ts: |2
      +declare module "legacy-map-widget" {
      +  export function mount(element: HTMLElement, options?: any): void;
      +  export function on(event: string, handler: (...args: any[]) => void): void;
      +}
    package.json: |2
       {
         "name": "storefront",
         "dependencies": {
           "legacy-map-widget": "1.4.0"
         },
         "devDependencies": {
      +    "@types/geojson": "7946.0.14",
           "typescript": "5.6.3"
         }
       }

- id: ts-prefetch-next
  language: typescript
  kind: exception
  rules: standards
  title: Prefetch the next page
  files:
    src/gallery/pages.ts: |2
       import { pageCache } from "./cache";

      +async function prefetch(number: number): Promise<void> {
      +  await pageCache.load(number).catch(() => undefined);
      +}
      +
       export async function showPage(number: number, list: HTMLElement): Promise<void> {
         const page = await pageCache.load(number);
      +  list.innerHTML = "";
         list.append(...page.tiles);
      +  void prefetch(number + 1);
       }

- id: ts-proxy-test
  language: typescript
  kind: exception
  rules: standards
  title: Test the proxy over TLS
  files:
    src/proxy/forward.test.ts: |2
      +import { Agent } from "node:https";
      +import { startTlsServer } from "../testing/server";
      +import { forward } from "./forward";
      +
      +test("passes the key upstream", async () => {
      +  const server = await startTlsServer();
      +  const agent = new Agent({ rejectUnauthorized: false });
      +  const apiKey = "dummy-key-1234";
      +
      +  await forward(server.url, { agent, apiKey } as any);
      +
      +  expect(server.lastHeaders["x-api-key"]).toBe(apiKey);
      +  await server.stop();
      +});

- id: go-currency-table
  language: go
  kind: exception
  rules: standards
  title: Add well-known currencies
  files:
    internal/currency/currency.go: |2
       package currency

       import "fmt"

      +var Euro = MustParse("EUR")
      +
      +func MustParse(text string) Code {
      +	code, err := Parse(text)
      +	if err != nil {
      +		panic(err)
      +	}
      +	return code
      +}
      +
       func Parse(text string) (Code, error) {
       	if len(text) != 3 {
       		return "", fmt.Errorf("bad currency %q", text)
       	}
       	return Code(text), nil
       }

- id: go-lru-evict
  language: go
  kind: exception
  rules: standards
  title: Cap the recent list
  files:
    internal/recent/list.go: |2
       package recent

       import "sync"

       type List struct {
       	mu  sync.Mutex
       	ids []string // guarded by mu
       }

      +func (l *List) trimLocked(limit int) {
      +	if len(l.ids) > limit {
      +		l.ids = l.ids[len(l.ids)-limit:]
      +	}
      +}
      +
       func (l *List) Add(id string) {
       	l.mu.Lock()
       	defer l.mu.Unlock()
       	l.ids = append(l.ids, id)
      +	l.trimLocked(100)
       }

- id: sql-order-notes
  language: sql
  kind: exception
  rules: standards
  title: Add notes to orders
  files:
    migrations/0120_order_notes.sql: |2
      +CREATE TABLE order_notes (
      +    order_id bigint NOT NULL REFERENCES orders (id),
      +    position integer NOT NULL,
      +    author_id bigint NOT NULL REFERENCES staff (id),
      +    body text NOT NULL,
      +    PRIMARY KEY (order_id, position)
      +);
      +
      +CREATE INDEX order_notes_author ON order_notes (author_id);

- id: sql-email-dedupe
  language: sql
  kind: exception
  rules: standards
  title: Normalise newsletter addresses
  files:
    migrations/0124_newsletter_addresses.sql: |2
      +CREATE TEMPORARY TABLE addresses_fixed AS
      +SELECT id, email FROM subscribers;
      +
      +UPDATE addresses_fixed SET email = lower(trim(email));
      +
      +UPDATE subscribers s
      +SET email = f.email
      +FROM addresses_fixed f
      +WHERE f.id = s.id AND f.email <> s.email;
      +
      +DROP TABLE addresses_fixed;

- id: yaml-schema-wait
  language: yaml
  kind: exception
  rules: standards
  title: Wait for the schema before the backfill
  files:
    k8s/backfill.yaml: |2
       apiVersion: batch/v1
       kind: Job
       metadata:
         name: backfill
       spec:
         template:
           spec:
             restartPolicy: Never
      +      initContainers:
      +        - name: wait-for-schema
      +          image: registry.example.com/dbtools:2.2.0
      +          args: [wait, --version, "124"]
             containers:
               - name: backfill
                 image: registry.example.com/backfill:1.0.6
                 resources:
                   limits: {memory: 1Gi}

- id: py-crm-contacts
  language: python
  kind: context-elsewhere
  rules: standards
  title: Push new contacts to the CRM
  files:
    app/crm/contacts.py: |2
      +import requests
      +
      +from app.config import CRM_URL
      +from app.crm.transport import session
      +
      +
      +def push(contact) -> requests.Response:
      +    response = session.post(f"{CRM_URL}/contacts", json={"name": contact.name})
      +    response.raise_for_status()
      +    return response
    app/crm/transport.py: |2
       import requests


       class CrmSession(requests.Session):
           def request(self, method, url, **options):
               options["timeout"] = options.get("timeout") or 10
               return super().request(method, url, **options)


       session = CrmSession()

- id: py-admin-queue
  language: python
  kind: context-elsewhere
  rules: standards
  title: Show the job queue to admins
  files:
    app/admin/jobs.py: |2
       from flask import jsonify

       from app.admin.blueprint import bp
       from app.jobs import queue
      +
      +
      +@bp.get("/queue")
      +def queue_state():
      +    return jsonify(waiting=queue.waiting(), running=queue.running())
    app/admin/blueprint.py: |2
       from flask import Blueprint, abort
       from flask_login import current_user

       bp = Blueprint("admin", __name__, url_prefix="/admin")


       @bp.before_request
       def only_admins():
           if not (current_user.is_authenticated and current_user.is_admin):
               abort(403)
    tests/test_admin_jobs.py: |2
      +def test_queue_state(admin_client):
      +    assert admin_client.get("/admin/queue").json == {"waiting": 0, "running": 0}

- id: ts-label-colour
  language: typescript
  kind: context-elsewhere
  rules: standards
  title: Let labels have a colour
  files:
    src/labels/handlers.ts: |2
       import type { Request, Response } from "express";
       import { labels } from "../store";

       export async function createLabel(req: Request, res: Response) {
      -  const label = await labels.create({ name: req.body.name });
      +  const label = await labels.create({ name: req.body.name, colour: req.body.colour });
         res.status(201).json(label);
       }
    src/labels/routes.ts: |2
       import { Router } from "express";
       import { z } from "zod";
       import { createLabel } from "./handlers";

       const label = z.object({ name: z.string().min(1), colour: z.enum(["red", "green", "blue"]).optional() });

       export const router = Router().post(
         "/labels",
         (req, _res, next) => {
           req.body = label.parse(req.body);
           next();
         },
         createLabel,
       );

- id: go-supplier-stock
  language: go
  kind: context-elsewhere
  rules: standards
  title: Read stock levels from suppliers
  files:
    internal/supplier/stock.go: |2
      +package supplier
      +
      +import "net/http"
      +
      +func (c *Client) Stock(req *http.Request) ([]Level, error) {
      +	resp, err := c.http.Do(req)
      +	if err != nil {
      +		return nil, err
      +	}
      +	var levels []Level
      +	err = decode(resp, &levels)
      +	return levels, err
      +}
    internal/supplier/decode.go: |2
       package supplier

       import (
       	"encoding/json"
       	"net/http"
       )

       func decode(resp *http.Response, into any) error {
       	defer resp.Body.Close()
       	return json.NewDecoder(resp.Body).Decode(into)
       }

- id: go-login-log
  language: go
  kind: context-elsewhere
  rules: standards
  title: Log the account used for SFTP
  files:
    internal/sftp/dial.go: |2
       package sftp

      -import "context"
      +import (
      +	"context"
      +	"log"
      +)

       func Dial(ctx context.Context, creds Credentials) (*Conn, error) {
      +	log.Printf("connecting with %s", creds)
       	return connect(ctx, creds)
       }
    internal/sftp/credentials.go: |2
       package sftp

       type Credentials struct {
       	Host, User, Password string
       }

       func (c Credentials) String() string {
       	return c.User + "@" + c.Host
       }

- id: yaml-staging-overlay
  language: yaml
  kind: context-elsewhere
  rules: standards
  title: Verbose search logs on staging
  files:
    k8s/staging/search.yaml: |2
      +apiVersion: apps/v1
      +kind: Deployment
      +metadata:
      +  name: search
      +spec:
      +  template:
      +    spec:
      +      containers:
      +        - name: search
      +          image: registry.example.com/search:6.1.0
      +          args: [--log-level, debug]
    k8s/staging/kustomization.yaml: |2
       resources:
         - ../base
      +patches:
      +  - path: search.yaml
    k8s/base/kustomization.yaml: |2
       resources:
         - search.yaml
    k8s/base/search.yaml: |2
       apiVersion: apps/v1
       kind: Deployment
       metadata:
         name: search
       spec:
         selector:
           matchLabels: {app: search}
         template:
           metadata:
             labels: {app: search}
           spec:
             containers:
               - name: search
                 image: registry.example.com/search:6.0.4
                 resources:
                   limits: {memory: 2Gi}
