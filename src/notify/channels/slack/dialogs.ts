// The dialogs in which a person types something. Each is named as the button that opens it.
import { z } from 'zod';
import { tryParseJson } from '../../../base/json.js';
import { LIMITS } from '../../../base/limits.js';
import type { ActionName } from '../../../incidents/people.js';
import { AFTER_CLOSING, WHO_SEES_HINT } from '../../text/remarks.js';
import type { Click } from './clicks.js';

export interface Dialog {
  /** What its submission takes. */
  needs: ActionName;
  title: string;
  label: string;
  submit: string;
  help?: string;
  isOptional?: boolean;
}

export const DIALOGS: Record<string, Dialog> = {
  cause: { needs: 'mark', title: 'The verdict was wrong', label: 'The real cause was…', submit: 'Mark as wrong' },
  hint: { needs: 'rerun', title: 'Re-run with a hint', label: 'Hint', submit: 'Re-run', help: WHO_SEES_HINT },
  note: { needs: 'note', title: 'Add a note', label: 'Note', submit: 'Add' },
  close: {
    needs: 'close',
    title: 'Close the incident',
    label: 'Reason',
    submit: 'Close it',
    help: AFTER_CLOSING,
    isOptional: true,
  },
};

const plain = (text: string): object => ({ type: 'plain_text', text });

/**
 * Slack's submission names neither the channel nor the message, so the dialog carries those of its click.
 * `about` names the incident, where a card has the same button for several.
 */
export function dialogView({ title, label, submit, help, isOptional }: Dialog, click: Click, about?: string): object {
  const { channel, container, message } = click;
  const [{ action_id: name, value, action_ts }] = click.actions;
  const actions = [{ action_id: `${name}_given`, value, action_ts }];
  const max_length = name === 'cause' ? LIMITS.causeChars : LIMITS.remarkChars;
  return {
    type: 'modal',
    callback_id: name,
    private_metadata: JSON.stringify({ channel, container, message, actions }),
    title: plain(title),
    submit: plain(submit),
    blocks: [
      {
        type: 'input',
        block_id: name,
        label: plain(about ? `${label}, for ${about}` : label),
        hint: help && plain(help),
        optional: isOptional,
        element: { type: 'plain_text_input', action_id: 'text', multiline: true, max_length },
      },
    ],
  };
}

const field = z.object({ text: z.object({ value: z.string().nullish() }) });

const submissionSchema = z.looseObject({
  type: z.literal('view_submission'),
  view: z.object({
    private_metadata: z.string().transform(tryParseJson).pipe(z.looseObject({})),
    state: z.object({ values: z.record(z.string(), field) }),
  }),
});

/** A submitted dialog, in the form of a click. Any other payload is given back as it is. */
export function asClick(payload: unknown): unknown {
  const submission = submissionSchema.safeParse(payload).data;
  if (!submission) return payload;
  const { user, team, enterprise, view } = submission;
  return { ...view.private_metadata, user, team, enterprise, typed: Object.values(view.state.values)[0]?.text.value };
}
