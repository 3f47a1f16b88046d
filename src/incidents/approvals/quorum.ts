// How many different people have approved.
import { countPeople, isSamePerson, linkedIds } from '../../config/approvers.js';
import type { Config } from '../../config/types.js';
import type { Approval, Vote } from '../../store/tables.js';
import type { Person } from '../people.js';

/** The config may have tied more ids together since they were cast. */
export function linkedVotes({ auth }: Config, votes: readonly Vote[]): Vote[] {
  return votes.map((vote) => ({ ...vote, ids: linkedIds(auth, vote.ids) }));
}

/** They have approved, and it waits for others. If a link that was added since completes it, they may approve again. */
export function waitsForOthers(config: Config, { votes, request }: Approval, person: Person): boolean {
  const linked = linkedVotes(config, votes);
  return linked.some((vote) => isSamePerson(vote, person)) && countPeople(linked) < request.min_approvals;
}

/** Why there are more votes than count, if there are. */
export function uncountedNote(votes: readonly Vote[]): string {
  return countPeople(votes) < votes.length
    ? 'Not all votes count, since tocsin cannot tell that they are from different people. ' +
        'Votes count together if all are in Slack, all by token or all through sign-in.'
    : '';
}
