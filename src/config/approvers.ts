// What the config alone says about who can approve.
import { suggest } from '../base/nearest.js';
import { ACCOUNT, comparable, GROUP, isChatId, isEmail, isSlackGroup, OPERATOR } from '../pipeline/people.js';
import { type AuthSettings, GENERATED_OPERATOR, hasOwnTokens, idsOf, type Operator } from './auth.js';

type Auth = AuthSettings | undefined;

function operatorsOf(auth: Auth): Operator[] {
  return auth && hasOwnTokens(auth) ? auth.operators : [GENERATED_OPERATOR];
}

/** These ids, and every other that the operators tie to the same person. */
export function linkedIds(auth: Auth, ids: readonly string[]): string[] {
  const linked = new Set(ids);
  const operators = operatorsOf(auth).map(idsOf);
  // A set's iterator also visits what is added on the way.
  for (const id of linked) for (const other of operators.filter((own) => own.includes(id)).flat()) linked.add(other);
  return [...linked];
}

interface Voter {
  /** Every id that is known to be theirs. */
  ids: readonly string[];
}

const isSignedIn = ({ ids }: Voter): boolean => ids.some((id) => id.startsWith(ACCOUNT));

/** Two voters are known to be different people only if one of these holds for both. */
const TOLD_APART: ((voter: Voter) => boolean)[] = [
  (voter) => !isSignedIn(voter) && voter.ids.some((id) => id.startsWith(OPERATOR)),
  (voter) => !isSignedIn(voter) && voter.ids.some(isChatId),
  ({ ids }) => ids.some(isEmail),
  isSignedIn,
];

export function isSamePerson(one: Voter, other: Voter): boolean {
  return one.ids.some((id) => other.ids.includes(id));
}

export function firstOfEach<Each extends Voter>(voters: readonly Each[]): Each[] {
  return voters.filter((voter, at) => !voters.slice(0, at).some((earlier) => isSamePerson(earlier, voter)));
}

/** The most voters that are known to be different people. A token with no `slack_user` may be anyone's in Slack. */
export function countPeople(voters: readonly Voter[]): number {
  return Math.max(...TOLD_APART.map((holds) => firstOfEach(voters.filter(holds)).length));
}

/** Null if someone may be able to approve under this name. */
export function whyNeverApproves(auth: Auth, approver: string): string | null {
  const id = comparable(approver);
  const operators = operatorsOf(auth);
  const own = operators.filter((operator) => idsOf(operator).includes(id));
  if (id.startsWith(GROUP) || isEmail(id)) {
    if (own.some(({ role }) => role !== 'viewer')) return null;
    if (!auth?.oidc) return `${approver} signs in through auth.oidc, which is not set up`;
    const { responder, admin } = auth.oidc.roles;
    return responder.length + admin.length > 0 ? null : 'auth.oidc.roles lets in only viewers';
  }
  if (own.some(({ role }) => role === 'viewer')) return `${approver} is a viewer, and viewers only read`;
  if (own.length > 0 || !id.startsWith(OPERATOR)) return null;
  const names = operators.map(({ name }) => OPERATOR + name);
  return `auth.operators has no ${approver}${suggest(approver, names)}`;
}

/** How many different people could approve at most. With no list, they are the operators. */
export function mostApprovals(auth: Auth, approvers: readonly string[] | null): number {
  const named = approvers ?? operatorsOf(auth).map(({ name }) => OPERATOR + name);
  const able = named.filter((id) => whyNeverApproves(auth, id) === null).map(comparable);
  if (able.some((id) => id.startsWith(GROUP) || isSlackGroup(id))) return Infinity;
  const ids = linkedIds(auth, able);
  return countPeople(ids.map((id) => ({ ids: linkedIds(auth, [id]) })));
}
