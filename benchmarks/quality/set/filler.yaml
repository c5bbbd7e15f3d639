app/text/truncate.py: |2
   def truncate(text, limit):
       if len(text) <= limit:
           return text
  -    return text[:limit] + "..."
  +    return text[: limit - 3].rstrip() + "..."
app/text/plural.py: |2
  -def plural(count, word):
  -    return word if count == 1 else word + "s"
  +def plural(count, word, many=None):
  +    if count == 1:
  +        return word
  +    return many or f"{word}s"
app/util/chunks.py: |2
   def chunks(items, size):
  +    if size < 1:
  +        raise ValueError("size must be at least 1")
       for start in range(0, len(items), size):
           yield items[start : start + size]
app/catalog/sizes.py: |2
  -SIZES = ["S", "M", "L", "XL"]
  +SIZES = ["XS", "S", "M", "L", "XL", "XXL"]


   def size_rank(size):
       return SIZES.index(size)
lib/calendar/weekdays.py: |2
  +from datetime import date, timedelta
  +
  +
  +def next_weekday(day: date) -> date:
  +    day += timedelta(days=1)
  +    while day.weekday() >= 5:
  +        day += timedelta(days=1)
  +    return day
lib/colours/parse.py: |2
   def rgb(text):
  -    text = text[1:]
  +    text = text.removeprefix("#")
  +    if len(text) == 3:
  +        text = "".join(digit * 2 for digit in text)
       return tuple(int(text[at : at + 2], 16) for at in (0, 2, 4))
lib/units/length.py: |2
   MILLIMETRES_PER_INCH = 25.4


  -def to_inches(mm):
  -    return mm / MILLIMETRES_PER_INCH
  +def to_inches(millimetres: float) -> float:
  +    return millimetres / MILLIMETRES_PER_INCH
shop/services/barcodes.py: |2
   def check_digit(digits):
  -    total = 0
  -    for position, digit in enumerate(digits):
  -        total += int(digit) * (3 if position % 2 else 1)
  +    total = sum(int(digit) * (3 if position % 2 else 1) for position, digit in enumerate(digits))
       return -total % 10
shop/services/postal.py: |2
   def address_lines(address):
  -    lines = [address.name, address.street, address.city]
  +    lines = [address.name, address.company, address.street, address.city]
       return [line for line in lines if line]
shop/views/breadcrumbs.py: |2
   def breadcrumbs(category):
       trail = []
  -    while category:
  -        trail.insert(0, category.name)
  +    while category is not None:
  +        trail.append(category.name)
           category = category.parent
  -    return trail
  +    return trail[::-1]
tests/test_truncate.py: |2
   from app.text.truncate import truncate


   def test_short_text_is_kept():
       assert truncate("tea", 10) == "tea"
  +
  +
  +def test_long_text_fits_the_limit():
  +    assert truncate("a pot of green tea", 11) == "a pot of..."
tests/test_weekdays.py: |2
  +from datetime import date
  +
  +from lib.calendar.weekdays import next_weekday
  +
  +
  +def test_friday_is_followed_by_monday():
  +    assert next_weekday(date(2027, 1, 1)) == date(2027, 1, 4)
packages/format/bytes.ts: |2
  -const UNITS = ["B", "kB", "MB"];
  +const UNITS = ["B", "kB", "MB", "GB", "TB"];

   export function formatBytes(bytes: number): string {
     const step = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1);
     return `${(bytes / 1000 ** step).toFixed(1)} ${UNITS[step]}`;
   }
packages/format/list.ts: |2
  -export function formatList(items: string[]): string {
  -  return items.join(", ");
  +export function formatList(items: string[], locale = "en"): string {
  +  return new Intl.ListFormat(locale, { type: "conjunction" }).format(items);
   }
packages/maths/clamp.ts: |2
  +export function clamp(value: number, lowest: number, highest: number): number {
  +  return Math.min(Math.max(value, lowest), highest);
  +}
src/components/EmptyState.tsx: |2
  -export function EmptyState({ title }: { title: string }) {
  +export function EmptyState({ title, hint }: { title: string; hint?: string }) {
     return (
       <div className="empty">
         <h3>{title}</h3>
  +      {hint && <p>{hint}</p>}
       </div>
     );
   }
src/components/Spinner.tsx: |2
   export function Spinner() {
  -  return <div className="spinner" />;
  +  return <div className="spinner" role="status" aria-label="Loading" />;
   }
src/components/Footer.tsx: |2
   export function Footer() {
     return (
       <footer>
         <a href="/terms">Terms</a>
  +      <a href="/privacy">Privacy</a>
       </footer>
     );
   }
src/lib/unique.ts: |2
  -export function unique<T>(items: T[]): T[] {
  -  return items.filter((item, index) => items.indexOf(item) === index);
  +export function unique<T>(items: readonly T[]): T[] {
  +  return [...new Set(items)];
   }
src/lib/unique.test.ts: |2
   import { unique } from "./unique";

   test("drops repeats", () => {
     expect(unique([1, 1, 2])).toEqual([1, 2]);
   });
  +
  +test("keeps the first order", () => {
  +  expect(unique(["b", "a", "b"])).toEqual(["b", "a"]);
  +});
src/theme/spacing.ts: |2
   export const spacing = {
     small: 4,
     medium: 8,
  -  large: 16,
  +  large: 20,
  +  section: 48,
   } as const;
web/i18n/en.ts: |2
   export const en = {
     save: "Save",
  -  discard: "Throw away",
  +  discard: "Discard changes",
  +  undo: "Undo",
   };
internal/geo/box.go: |2
   package geo

   type Box struct{ South, West, North, East float64 }
  +
  +func (b Box) Contains(lat, lon float64) bool {
  +	return lat >= b.South && lat <= b.North && lon >= b.West && lon <= b.East
  +}
internal/plates/normalise.go: |2
   package plates

   import "strings"

   func Normalise(plate string) string {
  -	return strings.ToUpper(plate)
  +	return strings.ToUpper(strings.ReplaceAll(plate, " ", ""))
   }
internal/plates/normalise_test.go: |2
   package plates

   import "testing"

   func TestNormalise(t *testing.T) {
  -	if got := Normalise("ab123"); got != "AB123" {
  +	if got := Normalise("ab 123"); got != "AB123" {
   		t.Errorf("got %q", got)
   	}
   }
internal/scheduler/priority.go: |2
   package scheduler

   const (
   	PriorityLow = iota
   	PriorityNormal
   	PriorityHigh
  +	PriorityUrgent
   )
internal/units/distance.go: |2
   package units

  -func Kilometres(m int) float64 {
  -	return float64(m) / 1000
  +// Kilometres converts a distance in metres.
  +func Kilometres(metres int) float64 {
  +	return float64(metres) / 1000
   }
pkg/sets/set.go: |2
   package sets

   type Set[T comparable] map[T]struct{}

   func (s Set[T]) Add(item T) { s[item] = struct{}{} }
  +
  +func (s Set[T]) Remove(item T) { delete(s, item) }
pkg/ports/parse.go: |2
   package ports

  -import "strconv"
  +import (
  +	"fmt"
  +	"strconv"
  +)

   func Parse(text string) (int, error) {
  -	return strconv.Atoi(text)
  +	port, err := strconv.Atoi(text)
  +	if err != nil {
  +		return 0, fmt.Errorf("port %q: %w", text, err)
  +	}
  +	return port, nil
   }
cmd/fleetctl/usage.go: |2
   package main

   const usage = `fleetctl COMMAND

     drain DEPOT   stop new assignments
  +  resume DEPOT  start them again
     status        show every depot
   `
db/views/active_products.sql: |2
   CREATE OR REPLACE VIEW active_products AS
  -SELECT id, tenant_id, name
  +SELECT id, tenant_id, name, category
   FROM products
   WHERE discontinued_at IS NULL;
migrations/0086_product_subtitle.sql: |2
  +ALTER TABLE products ADD COLUMN subtitle text;
  +
  +COMMENT ON COLUMN products.subtitle IS 'Shown under the name on the product page';
db/seeds/countries.sql: |2
   INSERT INTO countries (code, name) VALUES
       ('DK', 'Denmark'),
  +    ('FI', 'Finland'),
  +    ('IS', 'Iceland'),
       ('NO', 'Norway')
   ON CONFLICT (code) DO NOTHING;
reports/popular_searches.sql: |2
   SELECT term, count(*) AS searches
   FROM search_log
   GROUP BY term
  -ORDER BY 2 DESC
  -LIMIT 10;
  +ORDER BY searches DESC, term
  +LIMIT 25;
.github/dependabot.yml: |2
   version: 2
   updates:
     - package-ecosystem: gomod
       directory: /
       schedule:
  -      interval: daily
  +      interval: weekly
config/locales.yaml: |2
   default: en
   available:
     - en
     - de
  +  - sv
deploy/tracker/service.yaml: |2
   apiVersion: v1
   kind: Service
   metadata:
     name: tracker
  +  labels: {team: dispatch}
   spec:
     selector: {app: tracker}
     ports:
       - port: 8080
mkdocs.yml: |2
   site_name: Handbook
   nav:
     - index.md
  +  - glossary.md
docs/glossary.md: |2
   # Glossary

   - **Depot**: where vehicles start and end a shift.
  +- **SKU**: the code of one variant of a product.
web/i18n/de.ts: |2
   export const de = {
     save: "Speichern",
     discard: "Verwerfen",
  +  undo: "Rückgängig",
   };
