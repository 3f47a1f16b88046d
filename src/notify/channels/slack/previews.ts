// What an approval lets through, as its request in Slack spells it.
import { describeRequest } from '../../../engine/approvals/preview.js';
import type { Preview } from '../../../engine/host.js';
import { duration, type Line } from '../../../base/lines.js';
import type { Approval } from '../../../store/tables.js';

/** More than any message has room for. */
export const MOST_READ = 10_000;

interface ShownPreviews {
  heading: Line;
  /** Names each side effect. It comes first, so that a cut takes details and not whole side effects. */
  outline: string;
  text: string;
}

export function showPreviews(previews: Preview[], { status, created_at }: Approval): ShownPreviews | null {
  const [first] = previews;
  if (!first) return null;
  const remarks = ({ host, config, notes, last_acted_at: last }: Preview): string[] => [
    ...(host === null || String(config.url).toLowerCase().includes(host) ? [] : [`It goes to ${host}`]),
    ...notes,
    ...(last === undefined ? [] : [`Its target was last acted on ${duration(created_at - last)} before this request`]),
  ];
  const isOne = previews.length === 1;
  const outline = isOne
    ? remarks(first).join('\n')
    : previews
        .map((each, index) => [`${index + 1}. ${describeRequest(each)}`, ...remarks(each)].join('\n   '))
        .join('\n');
  const details = previews.map(({ executor, config, prompt }, index) =>
    [`${isOne ? '' : `${index + 1}. `}${executor} ${JSON.stringify(config, null, 2)}`, prompt ?? '']
      .join('\n\n')
      .trim(),
  );
  const cleared = isOne ? 'was cleared to send' : 'were cleared to send';
  const verb =
    status === 'pending' ? 'will then send exactly this' : status === 'approved' ? cleared : 'would have sent';
  return {
    heading: [isOne ? { code: first.step.slice(0, 200) } : `${previews.length} steps`, ` ${verb}:`],
    outline: visible(outline),
    text: visible([outline, ...details].join('\n\n').trim()),
  };
}

/** Characters that show as nothing, or that reorder what is around them, are spelled out. */
function visible(text: string): string {
  const spell = (char: string): string => `\\u{${(char.codePointAt(0) ?? 0).toString(16)}}`;
  return text.slice(0, MOST_READ).replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, spell);
}
