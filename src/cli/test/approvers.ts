// The people in a turn's `by`, held to the rules that the service has for a real click.
import { countPeople, firstOfEach, linkedIds, whyNeverApproves } from '../../config/approvers.js';
import type { Config } from '../../config/types.js';
import type { ApprovalRequest } from '../../engine/host.js';
import { comparable, GROUP, isEmail, isSlackGroup, isSlackUser, OPERATOR } from '../../pipeline/people.js';

/** Why the service would refuse this person's decision. Who is in a group cannot be known offline, so any may be. */
export function whyRefused({ auth, approvals }: Config, request: ApprovalRequest, person: string): string | null {
  const named = request.approvers ?? approvals.approvers ?? null;
  // Where nobody is named anywhere, as in the starter config, there is no list to hold the test to.
  if (!named && !auth) return null;
  // One of them is in a variable that has no value here.
  if (named?.some((id) => id === '' || /^https:|\.invalid$|\$\{/.test(id))) return null;
  if (isSlackGroup(person) || person.startsWith(GROUP)) return `${person} is a group; name one of its members`;
  const never = whyNeverApproves(auth, person);
  if (never) return never;
  const ids = linkedIds(auth, [comparable(person)]);
  const admits = (approver: string): boolean =>
    ids.includes(comparable(approver)) ||
    (isSlackGroup(approver) && ids.some(isSlackUser)) ||
    (approver.startsWith(GROUP) && ids.some(isEmail));
  if (named ? named.some(admits) : ids.some((id) => id.startsWith(OPERATOR))) return null;
  return `${person} is not an approver of "${request.step}"; that takes ${named?.join(', ') ?? 'an operator, as operator:<name>'}`;
}

/** Each once, under the first of their ids. Null if the service would count fewer than `needed`. */
export function quorumAmong({ auth }: Config, by: readonly string[], needed: number): string[] | null {
  const people = firstOfEach(by.map((id) => ({ by: id, ids: linkedIds(auth, [comparable(id)]) })));
  return countPeople(people) >= needed ? people.map((each) => each.by) : null;
}
