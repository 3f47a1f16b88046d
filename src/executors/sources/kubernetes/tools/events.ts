// `kubernetes/events`: a namespace's events, warnings first, with repeats counted.
import { hideLookalikes } from '../../../../base/lookalikes.js';
import { isoTime, oneLine, plural, truncate } from '../../../../base/text.js';
import { groupBy } from '../../../../base/values.js';
import type { ToolOutput } from '../../source.js';
import type { KubeApi } from '../api.js';
import { checkedName } from '../kinds.js';
import { type Event, lastSeen, span, timesSeen } from '../objects.js';

const MOST_LISTED = 40;

export async function events(
  api: KubeApi,
  { namespace, name }: { namespace: string; name?: string },
  signal: AbortSignal,
): Promise<ToolOutput> {
  if (name !== undefined) checkedName(name);
  const { items, cut } = await api.list('Event', namespace, {}, signal);
  // A workload's ReplicaSets, Jobs and pods have names that begin with its own.
  const about = items.filter(
    ({ involvedObject: of }) => name === undefined || `${of.name ?? ''}-`.startsWith(`${name}-`),
  );
  const isWarning = (event: Event): number => Number(event.type === 'Warning');
  const sorted = about.sort((a, b) => isWarning(b) - isWarning(a) || lastSeen(b) - lastSeen(a));
  const groups = [
    ...groupBy(sorted, ({ involvedObject, reason, message }) => [involvedObject.kind, reason, message].join()).values(),
  ];
  const shown = groups.slice(0, MOST_LISTED).map((alike) => {
    const [{ type = 'Normal', reason = '', message = '', involvedObject }] = alike as [Event];
    const others = new Set(alike.map((event) => event.involvedObject.name)).size - 1;
    return {
      type,
      reason,
      object: `${involvedObject.kind ?? ''} ${involvedObject.name ?? ''}${others > 0 ? ` and ${others} more` : ''}`,
      message: truncate(oneLine(hideLookalikes(message)), 500),
      count: alike.reduce((sum, event) => sum + timesSeen(event), 0),
      at: isoTime(lastSeen(alike[0] as Event)),
    };
  });
  const warnings = about.filter(isWarning).length;
  const summary = [
    `${plural(about.length, 'event')} in ${namespace}${name ? ` about ${name}` : ''}`,
    plural(warnings, 'warning'),
    cut && `not all were read (${cut})`,
    groups.length > shown.length && `${shown.length} are listed; narrow them with \`name\``,
  ]
    .filter(Boolean)
    .join(', ');
  const lines = shown.map(
    ({ type, reason, object, message, count, at }) =>
      `${span(api.clock.now() - Date.parse(at))} ago${count > 1 ? ` (${count} times)` : ''} ${type} ${object}: ${reason}: ${message}`,
  );
  return {
    data: { summary, warnings, events: shown, ...(cut && { inconclusive: summary }) },
    text: [summary, ...lines].join('\n'),
    evidence: lines.filter((_, index) => shown[index]?.type === 'Warning'),
  };
}
