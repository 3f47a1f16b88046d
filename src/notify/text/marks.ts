// What messages and pages say of a verdict's marks.
import { andMoreLines, brief, type Line, score } from '../../base/lines.js';
import { tallyText } from '../../engine/trust/bands.js';
import type { MarkedVerdict } from '../../store/mark-tables.js';
import type { Offer } from '../../store/tables.js';

const MOST_SHOWN = 5;

/** Says which verdict is meant, since a run may have many. */
export function verdictName({ step, round, score: value, alike }: Offer): Line {
  const name = [{ code: brief(step, 100) }, round > 0 ? `, round ${round + 1}` : ''];
  return [...name, `, confidence ${score(value)}`, alike ? ` (${alikeText(alike)})` : ''];
}

function alikeText(alike: NonNullable<Offer['alike']>): string {
  if (alike.marks === 0) return 'no answer like this has been marked yet';
  const age = alike.stale_days === undefined ? '' : `, but none has been marked for ${alike.stale_days} days`;
  return `answers like this were ${tallyText(alike)}${age}`;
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
    ...andMoreLines(marks.length - most),
  ];
}
