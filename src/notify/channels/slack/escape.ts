const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const CONTROL = /[\0-\x08\x0b\x0c\x0e-\x1f]/g;

export function clean(text: string): string {
  return text.toWellFormed().replace(CONTROL, '\uFFFD');
}

export function escape(text: string): string {
  return clean(text).replace(/[&<>]/g, (char) => ENTITIES[char] ?? char);
}

/** Markup that holds the marker or a line break would end the style early, so it goes without. */
export function styled(marker: string, markup: string): string {
  return markup.includes(marker) || markup.includes('\n') || !markup ? markup : marker + markup + marker;
}
