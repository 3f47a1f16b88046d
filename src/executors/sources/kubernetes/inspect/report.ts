// The words and the data of an inspection's result.
import { hideLookalikes } from '../../../../base/lookalikes.js';
import { oneLine, plural, truncate } from '../../../../base/text.js';
import type { ToolOutput } from '../../source.js';
import { isLive, isReady } from '../objects.js';
import { credentialsOf, hideEach } from '../redact.js';
import { latestChanges, spellChange } from './changes.js';
import type { Focus } from './focus.js';
import { shortened } from './log-signs.js';
import { type Problem, WEIGHT } from './problem.js';
import { isNote, rank, type Ranked } from './rank.js';
import type { Scene } from './scene.js';
import { isRolledOut, keyOf, type Workload } from './workloads.js';

const MOST_FINDINGS = 10;
const MOST_NOTES = 3;
const LONGEST_EVIDENCE = 400;

interface Finding {
  kind: string;
  name: string;
  cause: string;
  evidence: string;
  /** One that shows it. */
  pod?: string;
}

export function report(scene: Scene, focus: Focus, problems: Problem[], unseen: string[]): ToolOutput {
  const { workloadsByKey } = scene;
  const describe = (each: Omit<Ranked, 'isRelated'>): Finding =>
    findingOf(each, workloadsByKey.get(keyOf(each.problem)));
  const ranked = rank(problems, scene, focus.workload);
  const findings = ranked.slice(0, MOST_FINDINGS).map(describe);
  const notes = problems
    .filter((problem) => isNote(problem, scene, focus.workload))
    .slice(0, MOST_NOTES)
    .map((problem) => describe({ problem, pods: 0 }));
  const rollouts = latestChanges(scene, [workloadsByKey.get(keyOf(findings[0] ?? {})), focus.workload]);

  const blind = unseen.length > 0 ? `Could not see ${unseen.join('; ')}.` : undefined;
  const isEmpty = scene.workloads.length === 0 && !blind;
  const empty = isEmpty ? `Namespace ${scene.namespace} has no pods or workloads, or does not exist.` : undefined;
  const gone =
    focus.missing && !scene.gaps.has('Pod') ? `There is no ${focus.missing} in ${scene.namespace}.` : undefined;
  // A pod that is gone has usually been replaced. A workload that is gone has not recovered.
  const inconclusive = findings.length === 0 && (blind ?? empty ?? (focus.missing?.startsWith('workload') && gone));
  const changed = rollouts.find(({ revision }) => revision !== 1);
  const sentences = [
    gone,
    findings[0] ? headline(findings[0], ranked, focus) : (empty ?? nothingFound(scene, blind !== undefined)),
    changed && truncate(spellChange(changed, scene.now), 240),
    blind,
  ];
  const summary = sentences.filter(Boolean).join(' ');
  const lines = [
    summary,
    ...findings.map((finding, index) => `${index + 1}. ${spellFinding(finding)}`),
    ...(ranked.length > findings.length ? [`${ranked.length - findings.length} more are left out.`] : []),
    ...rollouts.map((change) => spellChange(change, scene.now)),
    ...notes.map((note) => `Probably harmless: ${spellFinding(note)}`),
  ];
  const telling = findings.filter((_, index) => index === 0 || ranked[index]?.isRelated);
  return {
    data: { summary, findings, rollouts, notes, unseen, ...factsOf(focus), ...(inconclusive && { inconclusive }) },
    text: lines.join('\n'),
    evidence: [...new Set(telling.map(({ evidence }) => evidence))],
  };
}

function spellFinding({ kind, name, cause, evidence, pod }: Finding): string {
  return `${kind} ${name}: ${cause}\n   ${evidence}${pod ? `\n   (pod ${pod})` : ''}`;
}

/** A workload that is only guessed from a pod's name is left out, so that nothing acts on it. */
function factsOf({ workload, pod, missing }: Focus): object {
  const { kind, name, replicas = null, ready } = workload ?? {};
  return {
    workload: workload && !missing ? { kind, name, replicas, ready, rolled_out: isRolledOut(workload) } : null,
    pod: pod ? { name: pod.metadata.name, uid: pod.metadata.uid, terminating: !!pod.metadata.deletionTimestamp } : null,
  };
}

function findingOf({ problem, pods, follows }: Omit<Ranked, 'isRelated'>, workload: Workload | undefined): Finding {
  const { kind, name, pod, state } = problem;
  const secrets = credentialsOf(pod ?? workload?.template ?? {});
  const shown = (text: string): string => shortened(oneLine(hideLookalikes(hideEach(text, secrets))), LONGEST_EVIDENCE);
  const all = workload?.pods.length ?? 0;
  const notes = [
    problem.since && pod && pods > 0 && all > 1 && `${pods} of ${all} pods`,
    state && /\d+ restarts?/.exec(state)?.[0],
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
