import type { Config } from '../config/types.js';
import { Refusal } from './refusal.js';
import type { Service } from './service.js';

export interface Person {
  /** As they acted: a Slack user id, or `operator:<name>`. */
  id: string;
  /** That and their other id, where an operator has a `slack_user`. */
  ids: string[];
  /** A colleague from another workspace, who is not trusted merely for seeing the message. */
  isGuest?: boolean;
}

/** Deciding an approval takes that request's own approvers. */
export type Action = 'acknowledge' | 'rerun' | 'silence' | 'cancel' | 'start' | 'pause' | { decide: string[] | null };

const OPERATOR = 'operator:';

export function operatorPerson(operator: { name: string; slack_user?: string | undefined }): Person {
  const id = OPERATOR + operator.name;
  return { id, ids: operator.slack_user ? [id, operator.slack_user] : [id] };
}

export function slackPerson(config: Config, userId: string): Person {
  const operators = (config.auth?.operators ?? []).filter((operator) => operator.slack_user === userId);
  return { id: userId, ids: [userId, ...operators.map((operator) => OPERATOR + operator.name)] };
}

/** Who may do what. Each use case calls it first, so that no way in can leave it out. */
export async function authorize(service: Service, person: Person, action: Action): Promise<void> {
  const isOperator = person.id.startsWith(OPERATOR);
  const approvers = service.config.approvals.approvers ?? null;
  switch (action) {
    case 'acknowledge':
      return person.isGuest ? requireApprover(service, person, approvers) : undefined;
    case 'rerun':
      return isOperator ? undefined : requireApprover(service, person, approvers);
    case 'silence':
      return requireApprover(service, person, approvers);
    case 'cancel':
    case 'start':
    case 'pause':
      if (isOperator) return;
      throw new Refusal('forbidden', 'that takes an operator');
    default:
      return requireApprover(service, person, action.decide);
  }
}

/** Refuses anyone who is not on the list or in one of its groups. With no list, only operators pass. */
async function requireApprover(service: Service, person: Person, approvers: string[] | null): Promise<void> {
  if (person.ids.some((id) => (approvers ? approvers.includes(id) : id.startsWith(OPERATOR)))) return;
  const userId = person.ids.find((id) => !id.startsWith(OPERATOR));
  if (userId && approvers) {
    const groups = approvers.filter((id) => id.startsWith('S'));
    const lookups = await Promise.allSettled(groups.map((group) => service.groupMembers(group)));
    if (lookups.some((lookup) => lookup.status === 'fulfilled' && lookup.value.has(userId))) return;
    if (lookups.some((lookup) => lookup.status === 'rejected')) {
      throw new Refusal('forbidden', 'Slack could not say who is in the approver groups; try again in a moment');
    }
  }
  throw new Refusal('forbidden', `you are not an approver; that takes ${approvers?.join(', ') ?? 'an operator'}`);
}
