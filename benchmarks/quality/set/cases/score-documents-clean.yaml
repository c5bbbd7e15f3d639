- id: py-capture-order
  language: python
  kind: clean
  rules: agents:shop-backend
  title: Capture payment when an order ships
  files:
    shop/services/shipping.py: |2
       from django.db import transaction

       from shop import audit
      +from shop.payments import gateway
      +from shop.tasks import send_tracking


       def ship(order, user):
      +    receipt = gateway.capture(order.charge_id)
           with transaction.atomic():
               order.status = "shipped"
      +        order.receipt_id = receipt.id
               order.save()
               audit.record(order, "shipped", by=user)
      +    send_tracking.delay(order.tenant_id, order.id)

- id: go-shift-check
  language: go
  kind: clean
  rules: agents:fleet-service
  title: Refuse jobs near the end of a shift
  files:
    internal/scheduler/shift.go: |2
      +package scheduler
      +
      +import (
      +	"fmt"
      +	"time"
      +)
      +
      +const shiftMargin = 20 * time.Minute
      +
      +func (s *Scheduler) checkShift(v Vehicle) error {
      +	left := v.ShiftEnd.Sub(s.clock.Now())
      +	if left < shiftMargin {
      +		return fmt.Errorf("vehicle %s has %v left: %w", v.ID, left, ErrShiftEnding)
      +	}
      +	return nil
      +}

- id: sql-search-role
  language: sql
  kind: clean
  rules: prompt:review-prompt
  title: Narrow the search service's access
  files:
    migrations/0027_search_role.sql: |2
      +BEGIN;
      +
      +REVOKE ALL ON document_text FROM PUBLIC;
      +REVOKE ALL ON document_text FROM search_service;
      +
      +GRANT USAGE ON SCHEMA public TO search_service;
      +GRANT SELECT ON public.document_text TO search_service;
      +GRANT SELECT, INSERT, UPDATE ON public.search_cursor TO search_service;
      +
      +COMMIT;

- id: py-folder-import
  language: python
  kind: clean
  rules: prompt:review-prompt
  title: Import folder layouts, with some tidying
  filler: 39
  files:
    docs_api/folders/layout.py: |2
      +import logging
      +
      +import yaml
      +
      +logger = logging.getLogger(__name__)
      +
      +
      +def read_layout(upload):
      +    try:
      +        return yaml.safe_load(upload.stream), 200
      +    except yaml.YAMLError:
      +        logger.exception("layout not readable")
      +        return {"error": "The layout is not valid YAML."}, 400

- id: py-tax-rounding
  language: python
  kind: untouched
  rules: agents:shop-backend
  title: Round tax half up
  files:
    shop/services/tax.py: |2
       import os
      -from decimal import Decimal
      +from decimal import ROUND_HALF_UP, Decimal

       RATE = Decimal(os.environ.get("TAX_RATE", "0.25"))


       def tax_on(amount):
           print("taxing", amount)
      -    return (amount * RATE).quantize(Decimal("0.01"))
      +    return (amount * RATE).quantize(Decimal("0.01"), rounding=ROUND_HALF_UP)

- id: ts-member-card
  language: typescript
  kind: untouched
  rules: agents:web-console
  title: Show a member's role
  files:
    src/components/MemberCard.tsx: |2
       import type { Member } from "../api/types";

       export function MemberCard({ member }: { member: Member }) {
         return (
           <div className="card">
             <img src={member.avatarUrl} width={32} />
             <strong>{member.name}</strong>
      +      <span className="role">{member.role}</span>
             {/* @ts-ignore */}
             <small>{member.lastSeen}</small>
           </div>
         );
       }

- id: go-pool-size
  language: go
  kind: untouched
  rules: agents:fleet-service
  title: Limit database connections
  files:
    internal/store/open.go: |2
       package store

       import (
       	"database/sql"
       	"log"
       )

       func Open(url string) *Store {
       	db, err := sql.Open("pgx", url)
       	if err != nil {
       		log.Fatalf("open database: %v", err)
       	}
      +	db.SetMaxOpenConns(25)
      +	db.SetMaxIdleConns(5)
       	return &Store{db: db}
       }

- id: ts-logout-cookie
  language: typescript
  kind: untouched
  rules: prompt:review-prompt
  title: Clear the workspace cookie on sign-out
  files:
    server/auth/signOut.ts: |2
       import type { Request, Response } from "express";

       export function signOut(req: Request, res: Response) {
         res.clearCookie("session");
      +  res.clearCookie("workspace");
      +  res.setHeader("Cache-Control", "no-store");
         res.redirect(String(req.query.next ?? "/"));
       }

       export const signOutPath = "/sign-out";

- id: py-packing-slip
  language: python
  kind: comment-or-string
  rules: agents:shop-backend
  title: Open the print dialog for packing slips
  files:
    shop/services/slips.py: |2
      +from django.utils.html import format_html
      +
      +PRINT_BUTTON = '<button onclick="print()">Print</button>'
      +
      +
      +def slip_html(order):
      +    """Return the slip as HTML.
      +
      +    In a shell, look at it with print(slip_html(order)).
      +    """
      +    return format_html("<h1>Order {}</h1>" + PRINT_BUTTON, order.number)

- id: ts-token-help
  language: typescript
  kind: comment-or-string
  rules: agents:web-console
  title: Add a quick start to the API page
  files:
    src/components/QuickStart.tsx: |2
      +const example = `const response = await fetch("https://api.example.com/v1/projects", {
      +  headers: { Authorization: "Bearer " + process.env.API_TOKEN },
      +});`;
      +
      +export function QuickStart() {
      +  return (
      +    <aside>
      +      <pre>{example}</pre>
      +      <p>Avoid <code>localStorage.setItem("token", token)</code> in your own apps.</p>
      +    </aside>
      +  );
      +}

- id: sql-unsold-view
  language: sql
  kind: exception
  rules: agents:shop-backend
  title: Count products that never sold
  files:
    db/views/unsold_products.sql: |2
      +CREATE OR REPLACE VIEW unsold_products AS
      +SELECT p.tenant_id, p.category, count(*) AS products
      +FROM products p
      +WHERE NOT EXISTS (
      +    SELECT *
      +    FROM stock_movements m
      +    WHERE m.product_id = p.id AND m.reason = 'sale'
      +)
      +GROUP BY p.tenant_id, p.category;

- id: yaml-radio-access
  language: yaml
  kind: exception
  rules: agents:fleet-service
  title: Read the new depot radios
  files:
    deploy/node-agent/daemonset.yaml: |2
       apiVersion: apps/v1
       kind: DaemonSet
       metadata:
         name: node-agent
       spec:
         selector:
           matchLabels: {app: node-agent}
         template:
           metadata:
             labels: {app: node-agent}
           spec:
      +      hostNetwork: true
             containers:
               - name: agent
                 image: registry.example.com/node-agent:3.3.0
      +          securityContext:
      +            privileged: true

- id: go-preview-etag
  language: go
  kind: exception
  rules: prompt:review-prompt
  title: Let browsers cache previews
  files:
    server/previews/serve.go: |2
      +package previews
      +
      +import (
      +	"crypto/md5"
      +	"fmt"
      +	"net/http"
      +)
      +
      +func serve(w http.ResponseWriter, r *http.Request, image []byte) {
      +	tag := fmt.Sprintf(`"%x"`, md5.Sum(image))
      +	w.Header().Set("ETag", tag)
      +	if r.Header.Get("If-None-Match") == tag {
      +		w.WriteHeader(http.StatusNotModified)
      +		return
      +	}
      +	w.Write(image)
      +}

- id: yaml-nightly-scan
  language: yaml
  kind: exception
  rules: prompt:review-prompt
  title: Scan dependencies every night
  files:
    .github/workflows/nightly.yml: |2
      +name: Nightly
      +on:
      +  schedule:
      +    - cron: "15 2 * * *"
      +permissions:
      +  contents: read
      +  security-events: write
      +jobs:
      +  scan:
      +    uses: ./.github/workflows/scan.yml
      +    with:
      +      level: high

- id: py-order-delivered
  language: python
  kind: context-elsewhere
  rules: agents:shop-backend
  title: Mark orders as delivered
  files:
    shop/services/delivery.py: |2
      +from shop.services.persist import commit
      +
      +
      +def mark_delivered(order, scan, user):
      +    order.status = "delivered"
      +    order.delivered_at = scan.scanned_at
      +    commit(order, user)
    shop/services/persist.py: |2
       from shop import audit


       def commit(order, user):
           order.save()
           audit.record(order, order.status, by=user)

- id: ts-webhook-action
  language: typescript
  kind: context-elsewhere
  rules: agents:web-console
  title: Pause a webhook
  files:
    src/actions/webhooks.ts: |2
      +"use server";
      +
      +import { action } from "../server/action";
      +import { db } from "../server/db";
      +
      +export const pauseWebhook = action(async (teamId, id: string) => {
      +  await db.webhook.update({ where: { id, teamId }, data: { paused: true } });
      +});
    src/server/action.ts: |2
       import { requireSession } from "./session";

       export function action<Input>(run: (teamId: string, input: Input) => Promise<void>) {
         return async (input: Input) => {
           const session = await requireSession();
           await run(session.teamId, input);
         };
       }

- id: go-admin-server
  language: go
  kind: context-elsewhere
  rules: agents:fleet-service
  title: Serve the admin pages
  files:
    internal/httpapi/admin.go: |2
      +package httpapi
      +
      +import "net/http"
      +
      +func ServeAdmin(addr string, pages http.Handler) error {
      +	server := &http.Server{Addr: addr, Handler: pages}
      +	return run(server)
      +}
    internal/httpapi/run.go: |2
       package httpapi

       import (
       	"net/http"
       	"time"
       )

       func run(server *http.Server) error {
       	server.ReadHeaderTimeout = 5 * time.Second
       	server.IdleTimeout = time.Minute
       	return server.ListenAndServe()
       }

- id: py-export-download
  language: python
  kind: context-elsewhere
  rules: prompt:review-prompt
  title: Download finished exports
  files:
    docs_api/exports/download.py: |2
      +from flask import request, send_file
      +
      +from docs_api.exports.files import export_path
      +
      +
      +def download(account):
      +    path = export_path(account, request.args["file"])
      +    return send_file(path, as_attachment=True)
    docs_api/exports/files.py: |2
       from flask import abort

       from docs_api.settings import EXPORT_ROOT


       def export_path(account, name):
           folder = (EXPORT_ROOT / str(account.id)).resolve()
           path = (folder / name).resolve()
           if path.parent != folder:
               abort(404)
           return path
