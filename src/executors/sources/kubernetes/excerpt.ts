/** A long line's start, and the part around `at`, which by default is its end: wrapped errors end with their cause. */
export function excerpt(line: string, most: number, at: number = line.length): string {
  if (line.length <= most) return line;
  const head = Math.floor(most / 4);
  const start = Math.max(head, Math.min(at - head * 2, line.length - head * 3));
  const end = start + head * 3;
  // A word that is cut in two could be a credential that is no longer known for one.
  const upTo = (text: string): string => text.replace(/[\w.+/=-]*$/, '…');
  const first =
    start > head
      ? `${upTo(line.slice(0, head))} ${line.slice(start, end).replace(/^[\w.+/=-]*\s*/, '')}`
      : line.slice(0, end);
  return (end < line.length ? upTo(first) : first).toWellFormed();
}
