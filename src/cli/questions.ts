// What `tocsin run` asks the person at the terminal.
import { plural } from '../base/text.js';
import type { Confirm, Preview, StepRequest } from '../engine/host.js';
import type { Ask } from '../engine/in-memory.js';
import type { Keyboard } from './keyboard.js';
import { indent, painter, safe } from './terminal.js';

const PERSON = 'terminal';
const NOBODY = 'there is no terminal to ask on';
const paint = painter(process.stderr);

export function askApproval(keyboard: Keyboard): Ask {
  return async ({ step, prompt, quotes = [], cut_short = [], previews, min_approvals: quorum }, signal) => {
    const text = [
      paint(['yellow', 'bold'], safe(`Approval needed at ${step}`)),
      prompt && quoted(prompt),
      ...cut_short.map((note) => safe(`Cut short: ${note}`)),
      ...quotes.map(({ text, source }) => `${safe(`Checked quote, from ${source}:`)}\n${quoted(text)}`),
      ...previews.map(announce),
      quorum > 1 && `The service would need ${plural(quorum, 'person', 'people')}; here your answer stands for all.`,
    ];
    const reply = await keyboard.ask(text.filter(Boolean).join('\n'), safe(`Approve ${step}?`), signal);
    if (reply === null) return { status: 'expired', reason: `it needs an approval and ${NOBODY}` };
    return reply === 'yes' ? { status: 'approved', by: [PERSON] } : { status: 'rejected', by: PERSON, comment: null };
  };
}

export function confirmSideEffect(keyboard: Keyboard): Confirm {
  return async (sending, signal) => {
    const head = paint(
      ['red', 'bold'],
      safe(`Side effect at ${sending.step} (${sending.executor}${sending.host ? `, to ${sending.host}` : ''})`),
    );
    const reply = await keyboard.ask(`${head}\n${requestText(sending)}`, safe(`Really send ${sending.step}?`), signal);
    if (reply === null) return { action: 'escalate', cause: `a side effect must be confirmed and ${NOBODY}` };
    return reply === 'yes' ? null : { action: 'abort', cause: 'it was declined at the terminal' };
  };
}

function announce(preview: Preview): string {
  const { step, executor, host, notes } = preview;
  const head = safe(`Then ${step} (${executor}${host ? `, to ${host}` : ''}) will send:`);
  return [head, requestText(preview), ...notes.map((note) => indent(safe(note), '  '))].join('\n');
}

/** All of it, however long. A key's value is JSON, so that each stays on its own line. */
function requestText({ config, prompt }: StepRequest): string {
  const settings = Object.entries(config).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return [...settings.map(quoted), ...(prompt ? [quoted(`prompt: ${prompt}`)] : [])].join('\n');
}

function quoted(text: string): string {
  return indent(safe(text.trimEnd()), '  | ');
}
