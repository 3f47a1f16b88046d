// The dialog in which a person says what the real cause was.
import { z } from 'zod';
import { tryParseJson } from '../../../base/json.js';
import { LIMITS } from '../../../base/limits.js';
import type { Click } from './clicks.js';

const plain = (text: string): object => ({ type: 'plain_text', text });

/** Slack's submission names neither the channel nor the message, so the dialog carries those of its click. */
export function causeForm({ channel, container, message, actions: [{ value, action_ts }] }: Click): object {
  const actions = [{ action_id: 'cause_given', value, action_ts }];
  return {
    type: 'modal',
    callback_id: 'cause',
    private_metadata: JSON.stringify({ channel, container, message, actions }),
    title: plain('The verdict was wrong'),
    submit: plain('Mark as wrong'),
    blocks: [
      {
        type: 'input',
        block_id: 'cause',
        label: plain('The real cause was…'),
        element: { type: 'plain_text_input', action_id: 'text', multiline: true, max_length: LIMITS.causeChars },
      },
    ],
  };
}

const submissionSchema = z.looseObject({
  type: z.literal('view_submission'),
  view: z.object({
    private_metadata: z.string().transform(tryParseJson).pipe(z.looseObject({})),
    state: z.object({ values: z.object({ cause: z.object({ text: z.object({ value: z.string().nullish() }) }) }) }),
  }),
});

/** A submitted dialog, in the form of a click. Any other payload is given back as it is. */
export function asClick(payload: unknown): unknown {
  const submission = submissionSchema.safeParse(payload).data;
  if (!submission) return payload;
  const { user, team, enterprise, view } = submission;
  return { ...view.private_metadata, user, team, enterprise, cause: view.state.values.cause.text.value };
}
