import { systemClock } from '../../base/clock.js';
import { messageOf } from '../../base/text.js';

export interface Finding {
  check: string;
  /** A warning is for a problem that does not stop messages from being delivered. */
  status: 'ok' | 'warning' | 'failed';
  detail: string;
  cure: string | null;
}

export function ok(check: string, detail: string): Finding {
  return { check, status: 'ok', detail, cure: null };
}

export function warning(check: string, detail: string, cure: string): Finding {
  return { check, status: 'warning', detail, cure };
}

export function failed(check: string, detail: string, cure: string): Finding {
  return { check, status: 'failed', detail, cure };
}

/** What `probe` finds. If it throws or takes too long, that is the finding. */
export function within(seconds: number, check: string, cure: string, probe: Promise<Finding[]>): Promise<Finding[]> {
  return new Promise((resolve) => {
    const late = failed(check, `no answer in ${seconds} s`, `${cure}; if it is only slow, raise --timeout`);
    const cancel = systemClock.after(seconds * 1000, () => resolve([late]));
    void probe
      .catch((error: unknown) => [failed(check, messageOf(error), cure)])
      .then(resolve)
      .finally(cancel);
  });
}
