import type { Clock } from '../../../base/clock.js';
import type { SlackApi } from './api.js';

/** Short, since someone who has left a group must soon be unable to approve. */
const KEPT_MS = 30_000;
const LONGEST_WAIT_MS = 5000;

/** Who is in Slack's user groups. */
export class Groups {
  private readonly known = new Map<string, { until: number; members: Promise<ReadonlySet<string>> }>();

  constructor(
    private readonly api: SlackApi,
    private readonly clock: Clock,
  ) {}

  members(usergroup: string): Promise<ReadonlySet<string>> {
    const now = this.clock.monotonic();
    for (const [id, { until }] of this.known) if (until <= now) this.known.delete(id);
    const known = this.known.get(usergroup) ?? { until: now + KEPT_MS, members: this.lookUp(usergroup) };
    this.known.set(usergroup, known);
    return known.members;
  }

  private async lookUp(usergroup: string): Promise<ReadonlySet<string>> {
    try {
      // Somebody is waiting for the answer to a click.
      const timeout = AbortSignal.timeout(LONGEST_WAIT_MS);
      const { users } = await this.api.call<{ users?: string[] }>('usergroups.users.list', { usergroup }, timeout);
      return new Set(users);
    } catch (error) {
      this.known.delete(usergroup);
      throw error;
    }
  }
}
