/** The same writes for both sides: one sensor's reading each, for 10,000 devices. */
const START_MS = Date.parse('2026-03-04T08:00:00Z');

export function writeAt(index) {
  const device = `press-${index % 10_000}`;
  const at = new Date(START_MS + index);
  return index % 2 === 0
    ? { device, at, temperature: 60 + (index % 400) / 10, strokes: index }
    : { device, at, pressure: 2 + (index % 90) / 100, operator: `shift ${index % 3}` };
}
