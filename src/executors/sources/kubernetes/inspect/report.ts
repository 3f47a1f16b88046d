// The words and the data of an inspection's result.
import { isoTime, oneLine, plural, truncate } from '../../../../base/text.js';
import type { ToolOutput } from '../../source.js';
import { isLive, isReady, span } from '../objects.js';
import { credentialsOf, hideEach, hideInMessage } from '../redact.js';
import type { Focus } from './focus.js';
import { excerpt } from './log-signs.js';
import { WEIGHT } from './problem.js';
import type { Ranked } from './rank.js';
import type { Scene } from './scene.js';
import { isRolledOut, keyOf, type Workload } from './workloads.js';

const MOST_FINDINGS = 10;
const MOST_ROLLOUTS = 5;
const MOST_CHANGES = 4;
const LONGEST_EVIDENCE = 400;

interface Finding {
  kind: string;
  name: string;
  cause: string;
  evidence: string;
  /** One that shows it. */
  pod?: string;
}

export function report(scene: Scene, focus: Focus, ranked: Ranked[], unseen: string[]): ToolOutput {
  const workloads = new Map(scene.workloads.map((workload) => [keyOf(workload), workload]));
  const findings = ranked.slice(0, MOST_FINDINGS).map((each) => findingOf(each, workloads.get(keyOf(each.problem))));
  const rollouts = rolloutsOf(scene, [workloads.get(keyOf(findings[0] ?? {})), focus.workload]);
  const [changed] = rollouts.filter(({ changes }) => changes.length > 0);
  const blind = unseen.length > 0 ? `Could not see ${unseen.join('; ')}.` : undefined;
  const isEmpty = scene.workloads.length === 0 && !scene.gaps.has('Pod');
  const inconclusive =
    findings.length > 0
      ? undefined
      : (blind ?? (isEmpty ? `Namespace ${scene.namespace} has no pods or workloads, or does not exist.` : undefined));
  const sentences = [
    focus.missing && !scene.gaps.has('Pod') && `There is no ${focus.missing} in ${scene.namespace}.`,
    findings[0]
      ? headline(findings[0], ranked, focus)
      : isEmpty && !blind
        ? inconclusive
        : nothingFound(scene, blind !== undefined),
    changed && `${changed.name} was rolled out ${changed.ago} ago (${truncate(changed.changes.join('; '), 160)}).`,
    blind,
  ];
  const summary = sentences.filter(Boolean).join(' ');
  const lines = [
    summary,
    ...findings.map(
      ({ kind, name, cause, evidence, pod }, index) =>
        `${index + 1}. ${kind} ${name}: ${cause}\n   ${evidence}${pod ? `\n   (pod ${pod})` : ''}`,
    ),
    ...(ranked.length > findings.length ? [`${ranked.length - findings.length} more are left out.`] : []),
    ...rollouts.map(
      ({ kind, name, ago, revision, changes }) =>
        `Rolled out ${ago} ago: ${kind} ${name}, revision ${revision}${changes.length > 0 ? `: ${changes.join('; ')}` : ''}`,
    ),
  ];
  // A workload that is only guessed from a pod's name must not be acted on.
  const workload = focus.missing ? undefined : focus.workload;
  const { name, uid, deletionTimestamp } = focus.pod?.metadata ?? {};
  return {
    data: {
      summary,
      findings,
      rollouts: rollouts.map(({ ago, ...rollout }) => rollout),
      unseen,
      workload: workload
        ? {
            kind: workload.kind,
            name: workload.name,
            replicas: workload.replicas ?? null,
            ready: workload.ready,
            rolled_out: isRolledOut(workload),
          }
        : null,
      pod: focus.pod ? { name, uid, terminating: Boolean(deletionTimestamp) } : null,
      ...(inconclusive && { inconclusive }),
    },
    text: lines.join('\n'),
    evidence: [
      ...new Set(
        findings.filter((_, index) => index === 0 || ranked[index]?.isRelated).map(({ evidence }) => evidence),
      ),
    ],
  };
}

function findingOf({ problem, pods, follows }: Ranked, workload: Workload | undefined): Finding {
  const { kind, name, pod, state } = problem;
  const secrets = credentialsOf(pod ?? workload?.template ?? {});
  const shown = (text: string): string => excerpt(oneLine(hideInMessage(hideEach(text, secrets))), LONGEST_EVIDENCE);
  const all = workload?.pods.length ?? 0;
  const notes = [
    problem.since && pods > 0 && all > 1 && `${pods} of ${all} pods`,
    state && /restart/.test(state) && /\d+ restarts?/.exec(state)?.[0],
    follows && `likely because of ${follows.kind} ${follows.name}`,
  ].filter(Boolean);
  const cause = `${shown(problem.cause)}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`;
  return { kind, name, cause, evidence: shown(problem.evidence), ...(pod && { pod: pod.metadata.name }) };
}

function headline({ kind, name, cause }: Finding, ranked: Ranked[], { workload }: Focus): string {
  const [first] = ranked;
  const elsewhere = workload && !first?.isRelated ? `No fault was found in ${workload.name} itself. ` : '';
  const doubt = (first?.problem.weight ?? 0) < WEIGHT.suspect + 10 ? 'Possibly ' : '';
  const more = ranked.length > 1 ? ` ${plural(ranked.length - 1, 'more finding')}.` : '';
  return `${elsewhere}${doubt}${kind} ${name}: ${cause}.${more}`;
}

function nothingFound({ namespace, objects }: Scene, isPartial: boolean): string {
  if (isPartial) return `Only part of ${namespace} could be checked, and that part shows no cause.`;
  const live = objects.Pod.filter(isLive);
  return `No fault found in ${namespace}: ${live.filter(isReady).length} of ${plural(live.length, 'pod')} ready.`;
}

/** Those of the workloads in `first`, and then the latest. A change comes before a first deployment. */
function rolloutsOf(
  { rollouts, now }: Scene,
  first: (Workload | undefined)[],
): { kind: string; name: string; at: string; ago: string; revision: number; changes: string[] }[] {
  const order = ([workload, { previous }]: [Workload, { previous?: unknown }]): number =>
    (previous ? 0 : 2) + (first.includes(workload) ? 0 : 1);
  const sorted = [...rollouts].sort((a, b) => order(a) - order(b) || b[1].at - a[1].at);
  return sorted.slice(0, MOST_ROLLOUTS).map(([{ kind, name }, { at, revision, changes }]) => {
    const more = changes.length > MOST_CHANGES ? [plural(changes.length - MOST_CHANGES, 'more change')] : [];
    return {
      kind,
      name,
      at: isoTime(at),
      ago: span(now - at),
      revision,
      changes: [...changes.slice(0, MOST_CHANGES), ...more],
    };
  });
}
