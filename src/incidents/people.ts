import type { Config } from '../config/types.js';
import { Refusal } from './refusal.js';
import type { Service } from './service.js';

export interface Person {
  /** As they acted: their id in the chat channel, or `operator:<name>`. */
  id: string;
  /** That and their other id, where an operator is known in the chat channel too. */
  ids: string[];
  /** A colleague from another workspace, who is not trusted merely for seeing the message. */
  isGuest?: boolean;
}

/** `operators` act with their token, `members` in the chat channel, and `approvers` are the config's. */
const ALLOWED = {
  acknowledge: ['operators', 'members', 'approvers'],
  rerun: ['operators', 'approvers'],
  mark: ['operators', 'approvers'],
  silence: ['approvers'],
  cancel: ['operators'],
  start: ['operators'],
  pause: ['operators'],
};

/** Deciding an approval takes that request's own approvers. */
export type Action = keyof typeof ALLOWED | { decide: string[] | null };

export interface Groups {
  /** Whether any group among `names` holds the user. Rejects with a `Refusal` if the chat channel cannot say. */
  isInGroup(user: string, names: string[]): Promise<boolean>;
}

const OPERATOR = 'operator:';

export function operatorPerson(operator: { name: string; slack_user?: string | undefined }): Person {
  const id = OPERATOR + operator.name;
  return { id, ids: operator.slack_user ? [id, operator.slack_user] : [id] };
}

export function chatPerson(config: Config, id: string): Person {
  const operators = (config.auth?.operators ?? []).map(operatorPerson).filter(({ ids }) => ids.includes(id));
  return { id, ids: [id, ...operators.map((operator) => operator.id)] };
}

/** Each use case calls it first, so that no button or route can leave the check out. */
export async function authorize(service: Service, person: Person, action: Action): Promise<void> {
  if (typeof action === 'object') return requireApprover(service, person, action.decide);
  const allowed = ALLOWED[action];
  if (allowed.includes('operators') && person.id.startsWith(OPERATOR)) return;
  if (allowed.includes('members') && !person.isGuest) return;
  if (!allowed.includes('approvers')) throw new Refusal('forbidden', 'that takes an operator');
  return requireApprover(service, person, service.config.approvals.approvers ?? null);
}

/** Refuses anyone who is not on the list or in one of its groups. With no list, only operators pass. */
async function requireApprover(service: Service, person: Person, approvers: string[] | null): Promise<void> {
  if (person.ids.some((id) => (approvers ? approvers.includes(id) : id.startsWith(OPERATOR)))) return;
  const userId = person.ids.find((id) => !id.startsWith(OPERATOR));
  if (userId && approvers && (await service.groups.isInGroup(userId, approvers))) return;
  throw new Refusal('forbidden', `you are not an approver; that takes ${approvers?.join(', ') ?? 'an operator'}`);
}
