// What messages and pages say of a verdict's marks.
import { brief, type Line, score } from '../../base/lines.js';
import type { MarkedVerdict, Offer } from '../../store/tables.js';

const MOST_SHOWN = 5;

/** Says which verdict is meant, since a run may have many. */
export function verdictName({ step, round, score: value }: Offer): Line {
  return [{ code: brief(step, 100) }, round > 0 ? `, round ${round + 1}` : '', `, confidence ${score(value)}`];
}

/** Who marked it, those who said Wrong first. */
export function markLines({ marks }: MarkedVerdict, causeChars: number, most: number = MOST_SHOWN): Line[] {
  const ordered = marks.toSorted(
    (a, b) => Number(b.verdict === 'wrong') - Number(a.verdict === 'wrong') || a.at - b.at,
  );
  const isDisputed = new Set(marks.map(({ verdict }) => verdict)).size > 1;
  return [
    ...(isDisputed ? [['People disagree, so it counts as wrong.']] : []),
    ...ordered
      .slice(0, most)
      .map(({ by, verdict, cause }): Line => [
        { bold: verdict === 'right' ? 'Right' : 'Wrong' },
        ', says ',
        { person: by },
        cause ? `. The real cause: ${brief(cause, causeChars)}` : '',
      ]),
    ...(marks.length > most ? [[`… and ${marks.length - most} more`]] : []),
  ];
}
