// A form as the JSON that the API takes.

/** What the person typed cannot be sent. */
export class Mistake extends Error {}

/** A field with `data-pairs` is sent as a map. In a form with `data-omit-empty`, an empty field is left out. */
export function bodyOf(form: HTMLFormElement, button: HTMLElement | null): Record<string, unknown> {
  const body: Record<string, unknown> = Object.fromEntries(new FormData(form, button));
  for (const { name, value } of form.querySelectorAll<HTMLTextAreaElement>('[data-pairs]')) body[name] = pairsOf(value);
  for (const { name, value } of form.querySelectorAll<HTMLInputElement>('[type=datetime-local]')) {
    // Only the browser knows the reader's time zone, and its offset on that day.
    if (value) body[name] = new Date(value).toISOString();
  }
  const omitsEmpty = form.querySelector('[data-omit-empty]') !== null;
  return Object.fromEntries(Object.entries(body).filter(([, value]) => !omitsEmpty || value !== ''));
}

/** Lines of `name=value`. A value may be in quotes, as when it is pasted from Prometheus. */
function pairsOf(text: string): Record<string, string> {
  const pairs = new Map<string, string>();
  for (const line of text.split('\n').map((each) => each.trim())) {
    if (!line) continue;
    const [, name, value = ''] = /^([^\s=!~{}]+)\s*=(?!~)\s*(.*)$/.exec(line) ?? [];
    if (!name || /^"[^"]*"\s*,\s*\S/.test(value)) throw new Mistake(`"${line}" is not one name=value.`);
    if (pairs.has(name)) throw new Mistake(`"${name}" is given twice.`);
    pairs.set(name, value.replace(/^"(.*)",?$/, '$1'));
  }
  return Object.fromEntries(pairs);
}
