// Times as the reader's clock shows them, with how long ago that was.
const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
] as const;

const HOUR = { hour: '2-digit', minute: '2-digit' } as const;
const DAY = { ...HOUR, day: 'numeric', month: 'short' } as const;
const FORMATS = {
  today: new Intl.DateTimeFormat(undefined, HOUR),
  thisYear: new Intl.DateTimeFormat(undefined, DAY),
  earlier: new Intl.DateTimeFormat(undefined, { ...DAY, year: 'numeric' }),
};

function clockTime(at: Date, now: Date): string {
  if (at.toDateString() === now.toDateString()) return FORMATS.today.format(at);
  return FORMATS[at.getFullYear() === now.getFullYear() ? 'thisYear' : 'earlier'].format(at);
}

function relativeTime(at: Date, now: Date): string {
  const seconds = (now.getTime() - at.getTime()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size * (size > 60 ? 2 : 1)) ?? [];
  const span = size ? `${Math.floor(Math.abs(seconds) / size)} ${unit}` : 'under a minute';
  return seconds < -5 ? `in ${span}` : size ? `${span} ago` : 'just now';
}

export function showTimes(page: Document): void {
  const now = new Date();
  for (const time of page.querySelectorAll('time')) {
    const at = new Date(time.dateTime);
    const text = `${clockTime(at, now)} (${relativeTime(at, now)})`;
    if (time.textContent !== text) time.textContent = text;
    time.title = at.toString();
  }
}
