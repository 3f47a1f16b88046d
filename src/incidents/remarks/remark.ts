// What questions, notes and hints have in common.
import { newId } from '../../base/ids.js';
import { LIMITS } from '../../base/limits.js';
import { insertRemark } from '../../store/queries/remarks.js';
import type { Remark } from '../../store/remark.js';
import type { Change } from '../change-incident.js';
import { Refusal } from '../refusal.js';
import type { Service } from '../service.js';

/** A person's words as they came. */
export interface Written {
  text: string;
  /** From a channel that may deliver them twice. */
  key?: string | undefined;
}

/** The text as it is stored, which may be empty. `name` is what a refusal calls it. */
export function typedText({ masker }: Service, name: string, typed: string | null | undefined): string {
  const text = (typed ?? '').replace(/\r\n?/g, '\n').trim();
  if (text.length > LIMITS.remarkChars) {
    throw new Refusal('invalid', `the ${name} has ${text.length} characters, and the limit is ${LIMITS.remarkChars}`);
  }
  return masker.text(text);
}

export function requiredText(service: Service, name: string, typed: string): string {
  const text = typedText(service, name, typed);
  if (!text) throw new Refusal('invalid', `the ${name} is empty`);
  return text;
}

export async function addRemark(
  { tx, incident, now }: Change,
  kind: Remark['kind'],
  said: Remark['said'],
  key?: string,
): Promise<Remark> {
  const id = newId();
  const remark = {
    id,
    incident_id: incident.id,
    key: key ?? id,
    kind,
    created_at: now,
    said,
    attempts: 0,
    answer: null,
  };
  await insertRemark(tx, remark);
  return remark;
}
