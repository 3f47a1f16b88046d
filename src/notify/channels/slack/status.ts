import type { Log } from '../../../base/log.js';
import type { ChatHealth } from '../../channel.js';
import type { SlackFault } from './errors.js';

const REMEDIES: Partial<Record<SlackFault['kind'], string>> = {
  credentials: 'messages are held until Slack accepts the app again; `tocsin doctor` says how to mend it',
  channel: 'invite the bot to the channel, or correct its name',
};

/** Whether Slack is taking messages. Each change is logged once, and never sent to Slack. */
export class SlackStatus {
  current: ChatHealth['api'] = { status: 'starting', error: null };

  constructor(
    private readonly log: Log,
    private readonly onFailure: (error: string) => void,
  ) {}

  ok(): void {
    if (this.current.error) this.log.info('Slack is taking messages');
    this.current = { status: 'ok', error: null };
  }

  /** Gives the fault in words, for the message's record. */
  failed(fault: SlackFault, channel?: string): string {
    const error = `Slack: ${fault.message}${channel && fault.kind === 'channel' ? ` for ${channel}` : ''}`;
    this.onFailure(error);
    // Being asked to slow down is routine.
    if (fault.retryAfterMs !== null) return error;
    if (error !== this.current.error)
      this.log[fault.isTransient ? 'warn' : 'error'](error, { cure: REMEDIES[fault.kind] });
    const status = fault.isTransient ? 'unreachable' : fault.kind === 'credentials' ? 'unauthorized' : 'refusing';
    this.current = { status, error };
    return error;
  }
}
