// What the logs add: why a container fails, whom it fails to reach, and faults that leave every pod ready.
import { groupBy } from '../../../../../base/values.js';
import type { Complaint, Complaints } from '../complaints.js';
import { isAboutOthers, isError, lastWords, SIGNS } from '../log-signs.js';
import type { Log } from '../logs.js';
import { blame, type Problem, WEIGHT } from '../problem.js';
import { LATELY, type Scene } from '../scene.js';
import { keyOf, type Workload } from '../workloads.js';
import { behind } from './services.js';

/** What a caller's complaint would mean of the server that it is about. */
const OF_SERVER: Partial<Record<Complaint['sign'], string>> = {
  crowded: 'it has no connections left',
  readOnly: 'it refuses writes',
  connection: 'it cannot be reached',
};

/** Also adds to the problems that logs were read for. `misdirected` are those whose own settings are to blame. */
export function checkLogs(
  scene: Scene,
  logs: Log[],
  complaints: Complaints,
  misdirected: ReadonlySet<string>,
): Problem[] {
  const reports: Report[] = [];
  const problems = logs.flatMap((log) => {
    const { workload, problem, request } = log;
    const said = complaints.get(workload) ?? [];
    const complaint =
      said.find(({ sign }) => SIGNS[sign].isOwn) ?? said.find(({ services }) => services.length > 0) ?? said[0];
    const blames = said.flatMap(({ services }) => services).flatMap((service) => keysBehind(service, scene));
    if (problem) explain(problem, log, complaint, blames);
    if (!complaint) return problem ? [] : manyErrors(log, scene);
    const [service] = complaint.services;
    // A caller's error is often passed on, and then stands in the logs of its own callers too.
    const suspects = [workload, ...(scene.callers.get(service ?? '') ?? []).map(({ caller }) => caller)];
    if (service && !suspects.some((each) => misdirected.has(keyOf(each)))) reports.push({ service, complaint, log });
    if (problem) return [];
    const { isOwn, says } = SIGNS[complaint.sign];
    const fault = { evidence: complaint.line, blames, isSymptom: !isOwn, pod: request.pod };
    // A server logs the logins that it refuses in the same words as its client, and some are refused every day.
    if (complaint.sign === 'login' && isServer(workload, scene)) {
      return blame(workload, { ...fault, cause: 'its log says that a login was refused', weight: WEIGHT.note });
    }
    // So too with the connections and writes that it refuses. Then it explains every caller that says the same.
    const ofItself = complaint.sign !== 'connection' && isServer(workload, scene) && OF_SERVER[complaint.sign];
    if (ofItself) {
      const alike = [...complaints].filter(([, all]) => all.some(({ sign }) => sign === complaint.sign));
      const explains = alike.map(([each]) => keyOf(each));
      return blame(workload, {
        evidence: complaint.line,
        pod: request.pod,
        cause: ofItself,
        weight: WEIGHT.suspect + 10,
        explains,
      });
    }
    const cause = `its log says that ${says}${service ? ` (${service})` : ''}`;
    return blame(workload, { ...fault, cause, weight: isOwn ? WEIGHT.suspect + 10 : WEIGHT.suspect - 3 });
  });
  return [...problems, ...ofServers(reports, scene), ...cutOffNode(reports, scene)];
}

/** Many programs log errors all day, so they count only after a rollout. */
function manyErrors({ workload, lines, request }: Log, { rollouts, now }: Scene): Problem[] {
  const errors = lines.filter(isError);
  const evidence = errors.at(-1)?.trim();
  if (!evidence || errors.length < Math.max(5, lines.length / 10)) return [];
  const rollout = rollouts.get(workload);
  const isNew = rollout && now - rollout.at < 2 * LATELY && rollout.changes.some((change) => change !== 'restarted');
  const cause = `${errors.length} of its last ${lines.length} log lines are errors${isNew ? ', after a rollout' : ''}`;
  return [
    blame(workload, {
      cause,
      evidence,
      weight: isNew ? WEIGHT.suspect : WEIGHT.note,
      isSymptom: true,
      pod: request.pod,
    }),
  ];
}

interface Report {
  service: string;
  complaint: Complaint;
  log: Log;
}

function keysBehind(service: string, { backends }: Scene): string[] {
  return [keyOf({ kind: 'Service', name: service }), ...(backends.get(service) ?? []).map(keyOf)];
}

function isServer(workload: Workload, { servicesOf, callers, addresses }: Scene): boolean {
  const isCalled = servicesOf.get(workload)?.some(({ metadata }) => callers.has(metadata.name)) ?? false;
  return workload.kind === 'StatefulSet' || (isCalled && addresses.get(workload)?.length === 0);
}

function explain(problem: Problem, { lines }: Log, complaint: Complaint | undefined, blames: string[]): void {
  const isProbed = problem.cause.includes(' probe ');
  if (isProbed && !problem.isSymptom) return;
  // Of a program that a probe ended, or that is still running, the last error may be any old one.
  const line = complaint?.line ?? (isProbed ? undefined : lastWords(lines));
  const shown = line ?? (isProbed ? undefined : lines.at(-1));
  if (shown) [problem.evidence, problem.state] = [shown, problem.evidence];
  if (complaint) problem.cause += `: ${SIGNS[complaint.sign].says}`;
  problem.blames = [...(problem.blames ?? []), ...blames];
  const isOwn = complaint ? SIGNS[complaint.sign].isOwn : line !== undefined && !isAboutOthers(line);
  if (isOwn && problem.weight >= WEIGHT.failing) Object.assign(problem, { isSymptom: false, weight: WEIGHT.broken });
}

/** Servers that look well, and that their callers complain of. */
function ofServers(reports: Report[], scene: Scene): Problem[] {
  return [...groupBy(reports, ({ service }) => service)].flatMap(([service, all]) => {
    const [{ complaint, log }] = all as [Report];
    const what = OF_SERVER[complaint.sign];
    // One caller that fails, and alone cannot connect, more likely has the wrong address.
    if (!what || (complaint.sign === 'connection' && all.length === 1 && log.problem)) return [];
    const who = `${log.workload.name}${all.length > 1 ? ` and ${all.length - 1} more` : ''}`;
    const weight = all.length > 1 ? WEIGHT.suspect + 10 : WEIGHT.suspect - 2;
    return blame(behind(service, scene), { cause: `${what}, by the log of ${who}`, evidence: complaint.line, weight });
  });
}

/** Connections to several Services with ready pods fail, and one node is at the same end of them all. */
function cutOffNode(reports: Report[], { backends, objects }: Scene): Problem[] {
  const failing = reports.filter(
    ({ complaint, service }) =>
      complaint.sign === 'connection' && backends.get(service)?.some(({ ready }) => ready > 0),
  );
  const nodesOf = (pods: Workload['pods']): Set<string | undefined> => new Set(pods.map(({ spec }) => spec?.nodeName));
  const callees = [...new Set(failing.flatMap(({ service }) => backends.get(service) ?? []))];
  const [first] = failing;
  if (!first || callees.length < 2 || nodesOf(objects.Pod).size < 2) return [];
  const ends = [failing.map(({ log }) => log.request.pod), callees.flatMap(({ pods }) => pods)];
  const [name] = ends.map(nodesOf).find(({ size }) => size === 1) ?? [];
  if (name === undefined) return [];
  const cause = `connections to ${callees.length} workloads fail, and it is at one end of them all`;
  return [blame({ kind: 'Node', name }, { cause, evidence: first.complaint.line, weight: WEIGHT.failing })];
}
