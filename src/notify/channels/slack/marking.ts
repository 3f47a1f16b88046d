// Right and Wrong under a message that shows a verdict, and who has marked it.
import { briefMarkdown, type Line, plainText } from '../../../base/lines.js';
import { markedVerdictsOf } from '../../../incidents/marks/mark-view.js';
import { verdictKey } from '../../../incidents/marks/offers.js';
import type { Service } from '../../../incidents/service.js';
import type { Offer, Run } from '../../../store/tables.js';
import { repeats } from '../../text/endings.js';
import { markLines, verdictName } from '../../text/marks.js';
import type { Button, SlackMessage } from './layout.js';
import { takesClicks } from './card.js';

const BUTTONS = { right: 'Right', wrong: 'Wrong', cause: 'The real cause was…' };
const SUMMARY_CHARS = 150;
const CAUSE_CHARS = 300;

/** `shown` is the rest of the message. */
export async function markingOf(
  { store, config }: Service,
  run: Run,
  offer: Offer,
  shown: Line[],
): Promise<SlackMessage['marking']> {
  const key = verdictKey(offer);
  const marked = (await markedVerdictsOf(store, [run])).find((each) => each.key === key);
  if (!marked && !offer.alike && !takesClicks(config)) return undefined;
  // Nobody can judge a verdict that the message does not tell.
  const isTold = repeats(plainText(shown), offer.summary.slice(0, SUMMARY_CHARS));
  const said = isTold ? [] : [': ', briefMarkdown(offer.summary, SUMMARY_CHARS)];
  const actions = takesClicks(config) ? (Object.keys(BUTTONS) as (keyof typeof BUTTONS)[]) : [];
  return {
    lines: [
      ['Was this verdict right? ', ...verdictName(offer), ...said],
      ...(marked ? markLines(marked, CAUSE_CHARS) : []),
    ],
    buttons: actions.map((action): Button => ({ action, label: BUTTONS[action], value: `${run.id}.${key}` })),
  };
}
