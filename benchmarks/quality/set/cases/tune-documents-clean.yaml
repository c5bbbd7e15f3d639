- id: ts-invite-button
  language: typescript
  kind: clean
  rules: agents:web-console
  title: Resend an invitation
  files:
    src/actions/invites.ts: |2
      +"use server";
      +
      +import { invites } from "../server/invites";
      +import { requireSession } from "../server/session";
      +
      +export async function resendInvite(id: string) {
      +  const session = await requireSession();
      +  await invites.resend(session.teamId, id);
      +}
    src/components/ResendButton.tsx: |2
      +"use client";
      +
      +import { resendInvite } from "../actions/invites";
      +
      +export default function ResendButton({ id }: { id: string }) {
      +  return <button onClick={() => resendInvite(id)}>Resend</button>;
      +}

- id: go-vehicle-fields
  language: go
  kind: clean
  rules: agents:fleet-service
  title: Report battery level, and routine upkeep
  filler: 39
  files:
    api/v1/vehicle.go: |2
       package v1

       type Vehicle struct {
      -	Id    string `json:"id"`
      -	Plate string `json:"plate"`
      -	Kg    int    `json:"capacity"`
      +	ID         string `json:"id"`
      +	Plate      string `json:"plate"`
      +	CapacityKg int    `json:"capacity"`
      +	Battery    *int   `json:"battery,omitempty"`
       }

- id: yaml-geocoder-replicas
  language: yaml
  kind: untouched
  rules: agents:fleet-service
  title: Run three geocoders
  files:
    deploy/geocoder/deployment.yaml: |2
       apiVersion: apps/v1
       kind: Deployment
       metadata:
         name: geocoder
       spec:
      -  replicas: 2
      +  replicas: 3
         selector:
           matchLabels: {app: geocoder}
         template:
           metadata:
             labels: {app: geocoder}
           spec:
             containers:
               - name: geocoder
      -          image: registry.example.com/geocoder:1.7.0
      +          image: registry.example.com/geocoder:1.7.1
                 securityContext:
                   privileged: true

- id: yaml-release-node
  language: yaml
  kind: untouched
  rules: prompt:review-prompt
  title: Release with Node 22
  files:
    .github/workflows/release.yml: |2
       name: Release
       on:
         push:
           tags: ["v*"]
       jobs:
         publish:
           runs-on: ubuntu-latest
           permissions: write-all
           steps:
             - uses: actions/setup-node@v4
               with:
      -          node-version: 20
      +          node-version: 22
             - uses: actions/checkout@v4
             - run: make publish

- id: go-clock-doc
  language: go
  kind: comment-or-string
  rules: agents:fleet-service
  title: Document the scheduler's clock
  files:
    internal/scheduler/clock.go: |2
       package scheduler

       import "time"

      +// Clock tells the time. In production Now() is time.Now(), wired up in cmd/fleetd:
      +//
      +//	s, err := scheduler.New(wallClock{})
      +//	if err != nil {
      +//		log.Fatal(err)
      +//	}
       type Clock interface {
       	Now() time.Time
       }

- id: py-support-search
  language: python
  kind: exception
  rules: agents:shop-backend
  title: Let support find an order by its number
  files:
    shop/staff/lookup.py: |2
      +import random
      +
      +from shop.models import Order
      +
      +
      +def find_order(number):
      +    return Order.objects.filter(number=number).select_related("tenant").first()
      +
      +
      +def spot_check_sample(day, size=20):
      +    ids = list(Order.objects.filter(placed_at__date=day).values_list("id", flat=True))
      +    return random.sample(ids, min(size, len(ids)))

- id: ts-toast-slice
  language: typescript
  kind: exception
  rules: agents:web-console
  title: Keep toasts in the store
  files:
    src/state/toasts.ts: |2
      +import { createSlice, type PayloadAction } from "@reduxjs/toolkit";
      +import type { Toast } from "../server/notifications";
      +
      +export const toasts = createSlice({
      +  name: "toasts",
      +  initialState: { items: [] as Toast[], unread: 0 },
      +  reducers: {
      +    shown(state, action: PayloadAction<Toast>) {
      +      state.items.push(action.payload);
      +      state.unread += 1;
      +    },
      +  },
      +});

- id: py-top-customers
  language: python
  kind: context-elsewhere
  rules: agents:shop-backend
  title: List the newest customers
  files:
    shop/services/newcomers.py: |2
      +from shop.models import Customer
      +from shop.services.access import visible
      +
      +
      +def newest(user, count=10):
      +    customers = visible(Customer, user).filter(deleted_at=None)
      +    return list(customers.order_by("-created_at")[:count])
    shop/services/access.py: |2
       def visible(model, user):
           return model.objects.filter(tenant_id=user.tenant_id)

- id: ts-language-switch
  language: typescript
  kind: context-elsewhere
  rules: prompt:review-prompt
  title: Return to the same section after a language switch
  files:
    server/settings/language.ts: |2
       import type { Request, Response } from "express";
      +import { destination } from "../navigation";

       export function switchLanguage(req: Request, res: Response) {
         res.cookie("language", req.query.to === "de" ? "de" : "en");
      -  res.redirect("/");
      +  res.redirect(destination(req.query.back));
       }
    server/navigation.ts: |2
       const sections = ["/documents", "/shared", "/settings"];

       export function destination(wanted: unknown): string {
         return sections.find((section) => section === wanted) ?? "/";
       }
