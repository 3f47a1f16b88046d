// Who a person is, and what they may do.
import { idsOf, type Operator, type Role, ROLES } from '../config/auth.js';
import type { Config } from '../config/types.js';
import { approversOf } from '../engine/approvals/terms.js';
import { findIncident } from '../store/queries/incidents.js';
import { comparable, isChatId, OPERATOR } from '../pipeline/people.js';
import { Refusal } from './refusal.js';
import type { Service } from './service.js';

export interface Person {
  /** As they acted: their id in the chat channel, `operator:<name>`, a verified email or `oidc:<name>`. */
  id: string;
  /** That and every other id that is known to be theirs. */
  ids: string[];
  /** What a list of approvers may call someone from the sign-in provider. Others go by their `ids`. */
  namedAs?: string[];
  /** Null for a member of the chat channel who is no operator. */
  role: Role | null;
  /** A colleague from another workspace, who is not trusted merely for seeing the message. */
  isGuest?: boolean;
}

interface Rule {
  /** The least role that is enough by itself. */
  role: Role | null;
  /** Who else may, unless they are a viewer: the config's `approvers`, or those and all `members` of the chat channel. */
  others?: 'approvers' | 'members';
}

const RULES = {
  read_audit: { role: 'viewer' },
  acknowledge: { role: 'responder', others: 'members' },
  mark: { role: 'responder', others: 'approvers' },
  rerun: { role: 'responder', others: 'approvers' },
  ask: { role: 'responder', others: 'approvers' },
  note: { role: 'responder', others: 'approvers' },
  close: { role: 'responder', others: 'approvers' },
  silence: { role: null, others: 'approvers' },
  cancel: { role: 'admin' },
  start: { role: 'admin' },
  pause: { role: 'admin' },
  reload: { role: 'admin' },
} satisfies Record<string, Rule>;

export type ActionName = keyof typeof RULES;

/** Deciding an approval takes that request's own approvers. */
type Action = ActionName | { decide: string[] | null };

export interface Groups {
  /** Whether any group among `names` holds the user. Rejects with a `Refusal` if the chat channel cannot say. */
  isInGroup(user: string, names: string[]): Promise<boolean>;
}

export function operatorPerson(operator: Operator): Person {
  const ids = idsOf(operator);
  return { id: ids[0], ids, role: operator.role };
}

/** Someone who is several operators has the least of their roles. */
export function chatPerson(config: Config, id: string): Person {
  const operators = (config.auth?.operators ?? []).map(operatorPerson).filter(({ ids }) => ids.includes(id));
  const role = ROLES.find((each) => operators.some((operator) => operator.role === each)) ?? null;
  return { id, ids: [...new Set([id, ...operators.flatMap(({ ids }) => ids)])], role };
}

/** Whether their role allows it. Pages ask this before they offer a button. */
export function may({ role }: Person, action: ActionName): boolean {
  const least = RULES[action].role;
  return role !== null && least !== null && ROLES.indexOf(role) >= ROLES.indexOf(least);
}

/**
 * Each use case calls it first, so that no button or route can leave the check out. The approvers of the
 * pipelines of the incidents that it is `about` count beside the config's.
 */
export async function authorize(
  service: Service,
  person: Person,
  action: Action,
  about: string | string[] = [],
): Promise<void> {
  if (typeof action === 'string' && may(person, action)) return;
  if (person.role === 'viewer') throw new Refusal('forbidden', 'you are a viewer, and viewers only read');
  if (typeof action === 'object') return requireApprover(service, person, action.decide);
  const { role, others }: Rule = RULES[action];
  if (others === 'members' && !person.isGuest) return;
  if (!others) throw new Refusal('forbidden', `that takes the ${role} role`);
  const { approvers } = service.config.approvals;
  if (!approvers && isOperator(person)) return;
  const theirOwn = await Promise.all([about].flat().map((id) => pipelineApprovers(service, id)));
  const named = new Set([...(approvers ?? []), ...theirOwn.flat()]);
  return requireApprover(service, person, named.size > 0 ? [...named] : null);
}

async function pipelineApprovers({ store, pipelines, env }: Service, id: string): Promise<string[]> {
  const name = (await findIncident(store, { id }))?.pipeline;
  const pipeline = name && pipelines.named(name);
  return pipeline ? approversOf(pipeline, env) : [];
}

/** Refuses anyone who is not on the list or in one of its groups. With no list, only operators pass. */
async function requireApprover(service: Service, person: Person, approvers: string[] | null): Promise<void> {
  const names = person.namedAs ?? person.ids;
  if (approvers ? approvers.some((id) => names.includes(comparable(id))) : isOperator(person)) return;
  const userId = names.find(isChatId);
  if (userId && approvers && (await service.groups.isInGroup(userId, approvers))) return;
  throw new Refusal('forbidden', `you are not an approver; that takes ${approvers?.join(', ') ?? 'an operator'}`);
}

function isOperator({ ids }: Person): boolean {
  return ids.some((id) => id.startsWith(OPERATOR));
}
