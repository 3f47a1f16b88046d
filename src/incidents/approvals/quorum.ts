// How many different people have approved.
import { linkedIds } from '../../config/approvers.js';
import type { Config } from '../../config/types.js';
import { isEmail } from '../../pipeline/people.js';
import type { Vote } from '../../store/tables.js';
import { isAccountId } from '../accounts.js';

type Voter = Pick<Vote, 'ids'>;

function isSamePerson(one: Voter, other: Voter): boolean {
  return one.ids.some((id) => other.ids.includes(id));
}

export function hasVoted({ auth }: Config, votes: readonly Voter[], { ids }: Voter): boolean {
  const voter = { ids: linkedIds(auth, ids) };
  return votes.some((vote) => isSamePerson(vote, voter));
}

/**
 * The most voters that are known to be different people. Someone from the sign-in provider may be anyone with a token
 * or in the chat channel, unless both have an email that says otherwise.
 */
export function countApprovals(votes: readonly Voter[]): number {
  const people = votes.filter((vote, index) => !votes.slice(0, index).some((earlier) => isSamePerson(earlier, vote)));
  const signedIn = people.filter(({ ids }) => ids.some(isAccountId)).length;
  const withEmail = people.filter(({ ids }) => ids.some(isEmail)).length;
  return Math.max(signedIn, people.length - signedIn, withEmail);
}

/** Why there are more votes than count, if there are. */
export function uncountedNote(votes: readonly Voter[]): string {
  return countApprovals(votes) < votes.length
    ? 'Not all votes count, since tocsin cannot tell that they are from different people.'
    : '';
}
