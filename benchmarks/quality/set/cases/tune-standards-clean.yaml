- id: py-bulk-products
  language: python
  kind: clean
  rules: standards
  title: Load several products at once
  files:
    app/catalog/queries.py: |2
       def product(cursor, product_id):
           cursor.execute("SELECT id, name FROM products WHERE id = %s", (product_id,))
           return cursor.fetchone()
      +
      +
      +def matching(cursor, term, category_ids):
      +    cursor.execute(
      +        "SELECT id, name FROM products "
      +        "WHERE name ILIKE %(pattern)s AND category_id = ANY(%(categories)s)",
      +        {"pattern": f"%{term}%", "categories": list(category_ids)},
      +    )
      +    return cursor.fetchall()

- id: py-batch-rollback
  language: python
  kind: clean
  rules: standards
  title: Roll back a failed price import
  files:
    app/pricing/importer.py: |2
       from decimal import Decimal


       def import_prices(connection, rows):
      -    for sku, text in rows:
      -        connection.execute("UPDATE prices SET amount = %s WHERE sku = %s", (Decimal(text), sku))
      +    try:
      +        for sku, text in rows:
      +            connection.execute("UPDATE prices SET amount = %s WHERE sku = %s", (Decimal(text), sku))
      +    except Exception:
      +        connection.rollback()
      +        raise
           connection.commit()

- id: ts-dashboard-load
  language: typescript
  kind: clean
  rules: standards
  title: Load the dashboard's parts side by side
  files:
    src/dashboard/load.ts: |2
       import { alerts, usage } from "../store";

       export async function loadDashboard(teamIds: string[]) {
      -  const open = await alerts.open(teamIds);
      -  const totals = [];
      -  for (const id of teamIds) {
      -    totals.push(await usage.total(id));
      -  }
      +  const pendingAlerts = alerts.open(teamIds);
      +  const pendingTotals = teamIds.map(async (id) => usage.total(id));
      +  const [open, totals] = await Promise.all([pendingAlerts, Promise.all(pendingTotals)]);
         return { open, totals };
       }

- id: go-request-ids
  language: go
  kind: clean
  rules: standards
  title: Give each shipment a UUID
  description: Adds github.com/google/uuid, because carriers require RFC 4122 identifiers and the standard library cannot make them.
  files:
    go.mod: |2
       module example.com/shop

       go 1.23

       require (
      +	github.com/google/uuid v1.6.0
       	github.com/jackc/pgx/v5 v5.7.1
       )
    internal/shipments/id.go: |2
      +package shipments
      +
      +import (
      +	"fmt"
      +
      +	"github.com/google/uuid"
      +)
      +
      +func NewID() (string, error) {
      +	id, err := uuid.NewRandom()
      +	if err != nil {
      +		return "", fmt.Errorf("new shipment id: %w", err)
      +	}
      +	return id.String(), nil
      +}

- id: yaml-queue-port
  language: yaml
  kind: untouched
  rules: standards
  title: Restart the queue when it stops
  files:
    compose.yaml: |2
       services:
         queue:
           image: rabbitmq:latest
      +    restart: unless-stopped
           ports:
             - "5672:5672"
      +      - "15672:15672"
         web:
           image: registry.example.com/web:7.3.0
           depends_on: [queue]

- id: py-legacy-report
  language: python
  kind: untouched
  rules: standards
  title: Sort the regional report
  files:
    app/reports/regional.py: |2
       def regional(cursor, region):
           cursor.execute(f"SELECT store, visits FROM footfall WHERE region = '{region}'")
           rows = cursor.fetchall()
      -    return rows
      +    return sorted(rows, key=lambda row: row[1], reverse=True)
      +
      +
      +def busiest(cursor, day):
      +    cursor.execute("SELECT store FROM footfall WHERE day = %s ORDER BY visits DESC LIMIT 1", (day,))
      +    return cursor.fetchone()

- id: ts-lesson-snippet
  language: typescript
  kind: comment-or-string
  rules: standards
  title: Add the DOM lesson
  files:
    src/lessons/DomLesson.tsx: |2
      +const snippet = `
      +const name = new URLSearchParams(location.search).get("name");
      +greeting.innerHTML = "Hello " + name;
      +`;
      +
      +export function DomLesson() {
      +  return (
      +    <section>
      +      <h2>What happens when this runs?</h2>
      +      <pre>{snippet}</pre>
      +    </section>
      +  );
      +}

- id: go-crash-classifier
  language: go
  kind: comment-or-string
  rules: standards
  title: Recognise crashes in job output
  files:
    internal/joblog/classify.go: |2
      +package joblog
      +
      +import "strings"
      +
      +// A job that calls panic(err) or log.Fatal(err) leaves one of these in its output.
      +var crashMarks = []string{"panic(", "panic: ", "os.Exit(2)", "fatal error: "}
      +
      +func Crashed(output string) bool {
      +	for _, mark := range crashMarks {
      +		if strings.Contains(output, mark) {
      +			return true
      +		}
      +	}
      +	return false
      +}

- id: sql-audit-actions
  language: sql
  kind: comment-or-string
  rules: standards
  title: Describe the audited actions
  files:
    migrations/0110_audit_actions.sql: |2
      +-- To undo by hand:
      +--   DELETE FROM audit_actions;
      +--   DROP TABLE audit_actions;
      +CREATE TABLE audit_actions (
      +    code text PRIMARY KEY,
      +    example text NOT NULL
      +);
      +
      +INSERT INTO audit_actions (code, example) VALUES
      +    ('bulk-update', 'UPDATE products SET price_cents = 0'),
      +    ('truncate', 'TRUNCATE orders');

- id: py-sortable-list
  language: python
  kind: exception
  rules: standards
  title: Sort the customer list
  files:
    app/customers/queries.py: |2
      +SORT_COLUMNS = {"name": "full_name", "joined": "created_at"}
      +
      +
      -def page(cursor, offset):
      -    cursor.execute("SELECT id, full_name FROM customers ORDER BY id LIMIT 50 OFFSET %s", (offset,))
      +def page(cursor, offset, sort, descending):
      +    column = SORT_COLUMNS.get(sort, "id")
      +    direction = "DESC" if descending else "ASC"
      +    cursor.execute(
      +        f"SELECT id, full_name FROM customers ORDER BY {column} {direction} LIMIT 50 OFFSET %s",
      +        (offset,),
      +    )
           return cursor.fetchall()

- id: py-opening-hours
  language: python
  kind: exception
  rules: standards
  title: Publish store opening hours
  files:
    app/stores/views.py: |2
      +from flask import Blueprint, jsonify
      +
      +from app.stores import directory
      +
      +bp = Blueprint("stores", __name__, url_prefix="/public/stores")
      +
      +
      +@bp.get("/<slug>/hours")
      +def hours(slug):
      +    return jsonify(directory.hours(slug))
    tests/test_stores.py: |2
      +def test_hours(client, store):
      +    response = client.get(f"/public/stores/{store.slug}/hours")
      +    assert response.json["monday"] == "09:00-17:00"

- id: go-attachment-open
  language: go
  kind: exception
  rules: standards
  title: Stream attachments from disk
  files:
    internal/attachments/open.go: |2
      +package attachments
      +
      +import (
      +	"fmt"
      +	"io"
      +	"os"
      +	"path/filepath"
      +	"strconv"
      +)
      +
      +func (s *Store) Open(id int) (io.ReadCloser, error) {
      +	f, err := os.Open(filepath.Join(s.dir, strconv.Itoa(id)))
      +	if err != nil {
      +		return nil, fmt.Errorf("open attachment %d: %w", id, err)
      +	}
      +	return f, nil
      +}

- id: go-charge-receipt
  language: go
  kind: exception
  rules: standards
  title: Send receipts after the response
  files:
    internal/checkout/charge.go: |2
       package checkout

       import (
       	"context"
      +	"log/slog"
       )

       func (s *Service) Charge(ctx context.Context, order Order, card Card) error {
       	if err := s.bank.Charge(ctx, card, order.Cents); err != nil {
       		return err
       	}
      -	return s.mail.Receipt(ctx, order)
      +	slog.InfoContext(ctx, "charged", "order", order.ID, "card", card.Number[len(card.Number)-4:])
      +	go func(ctx context.Context) {
      +		if err := s.mail.Receipt(ctx, order); err != nil {
      +			slog.ErrorContext(ctx, "receipt not sent", "order", order.ID, "error", err)
      +		}
      +	}(context.WithoutCancel(ctx))
      +	return nil
       }

- id: yaml-dev-mailcatcher
  language: yaml
  kind: exception
  rules: standards
  title: Catch outgoing mail locally
  files:
    compose.dev.yaml: |2
       services:
         web:
           build: .
           ports: ["8000:8000"]
      +    environment:
      +      SMTP_HOST: mail
      +  mail:
      +    image: axllent/mailpit:latest
      +    ports: ["8025:8025"]

- id: ts-help-article
  language: typescript
  kind: context-elsewhere
  rules: standards
  title: Show formatted help articles
  files:
    src/help/Article.tsx: |2
      +import { articleHtml } from "./format";
      +
       export function Article({ title, source }: { title: string; source: string }) {
         return (
           <main>
             <h1>{title}</h1>
      -      <pre>{source}</pre>
      +      <div dangerouslySetInnerHTML={{ __html: articleHtml(source) }} />
           </main>
         );
       }
    src/help/format.ts: |2
       import DOMPurify from "dompurify";
       import { marked } from "marked";

       export function articleHtml(source: string): string {
         return DOMPurify.sanitize(marked.parse(source, { async: false }));
       }

- id: ts-invoice-lookup
  language: typescript
  kind: context-elsewhere
  rules: standards
  title: Look up invoices by number
  files:
    src/invoices/find.ts: |2
       import { q } from "../db/q";

       export function unpaid() {
         return q`SELECT id, number FROM invoices WHERE paid_at IS NULL`;
       }
      +
      +export function byNumber(accountId: string, number: string) {
      +  return q`SELECT id, number FROM invoices WHERE account_id = ${accountId} AND number = ${number}`;
      +}
    src/db/q.ts: |2
       import { pool } from "./pool";

       export function q(parts: TemplateStringsArray, ...values: unknown[]) {
         const text = parts.reduce((sql, part, index) => sql + "$" + index + part);
         return pool.query(text, values);
       }

- id: sql-review-votes
  language: sql
  kind: context-elsewhere
  rules: standards
  title: Index review votes by date
  files:
    migrations/0131_review_votes.sql: |2
       CREATE TABLE review_votes (
           id bigserial PRIMARY KEY,
           review_key text NOT NULL,
           voter_key text NOT NULL,
           helpful boolean NOT NULL,
           source text NOT NULL DEFAULT 'web',
           locale text NOT NULL DEFAULT 'en',
           cast_at timestamptz NOT NULL DEFAULT now()
       );

       COMMENT ON COLUMN review_votes.helpful IS 'False is a vote against';
       COMMENT ON COLUMN review_votes.source IS 'web, app or email';
       COMMENT ON COLUMN review_votes.locale IS 'The language that the voter was reading in';
      +
      +CREATE INDEX review_votes_cast_at ON review_votes (cast_at);
