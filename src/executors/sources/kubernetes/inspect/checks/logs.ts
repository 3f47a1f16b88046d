// What the logs add: why a container fails, whom it fails to reach, and faults that leave every pod ready.
import { messageOf } from '../../../../../base/text.js';
import { ApiError } from '../../api.js';
import { serviceOf } from '../addresses.js';
import { type Complaint, type Complaints, complaintsIn, lastWords, SIGNS } from '../log-signs.js';
import type { Log } from '../logs.js';
import { blame, type Problem, WEIGHT } from '../problem.js';
import { groupBy, type Scene } from '../scene.js';
import { keyOf, type Workload } from '../workloads.js';
import { behind } from './services.js';

const KUBELET_DOWN = /connection refused|no route to host|i\/o timeout|rpc error|\.sock\b/;

/** Of a workload that looks well, only what it says again and again, and still. */
export function complaintsOf(logs: Log[]): Complaints {
  const found = logs.map(({ workload, problem, lines }) => {
    const all = complaintsIn(lines).filter(({ isCurrent }) => isCurrent);
    const times = (sign: string): number => all.reduce((sum, each) => sum + (each.sign === sign ? each.count : 0), 0);
    return [workload, problem ? all : all.filter(({ sign }) => times(sign) >= 2)] as const;
  });
  return new Map(found.filter(([, complaints]) => complaints.length > 0));
}

/** Also adds to the problems that logs were read for. */
export function checkLogs(scene: Scene, logs: Log[], complaints: Complaints): Problem[] {
  const hosts = hostsOf(scene);
  const problems = logs.flatMap((log) => {
    const { workload, problem, request } = log;
    const said = complaints.get(workload) ?? [];
    const named = (complaint: Complaint): string[] => servicesIn(complaint.line, workload, hosts, scene);
    const blames = said
      .filter(({ sign }) => !SIGNS[sign].isOwn)
      .flatMap(named)
      .flatMap((service) => scene.backends.get(service)?.map(keyOf) ?? `Service/${service}`);
    const complaint =
      said.find(({ sign }) => SIGNS[sign].isOwn) ?? said.find((each) => named(each).length > 0) ?? said[0];
    if (problem) explain(problem, log, complaint, blames);
    if (!complaint) return [];
    const { isOwn, says } = SIGNS[complaint.sign];
    const [service] = isOwn ? [] : named(complaint);
    const evidence = complaint.line;
    const ofCallee =
      service !== undefined && complaint.sign !== 'dns' && complaint.sign !== 'tls'
        ? [
            blame(behind(service, scene), {
              cause: `${workload.name} reports of it that ${says}`,
              evidence,
              weight: WEIGHT.suspect - 2,
            }),
          ]
        : [];
    if (problem) return ofCallee;
    const cause = `its log says that ${says}${service ? ` (${service})` : ''}`;
    const weight = isOwn ? WEIGHT.suspect + 10 : WEIGHT.suspect - 3;
    return [blame(workload, { cause, evidence, weight, blames, isSymptom: !isOwn, pod: request.pod }), ...ofCallee];
  });
  return [...problems, ...silentKubelets(logs)];
}

function explain(problem: Problem, { lines }: Log, complaint: Complaint | undefined, blames: string[]): void {
  const isProbed = / probe /.test(problem.cause);
  if (isProbed && !problem.isSymptom) return;
  // Of a program that a probe ended, or that is still running, the last error may be any old one.
  const line = complaint?.line ?? (isProbed ? undefined : lastWords(lines));
  const shown = line ?? (isProbed ? undefined : lines.at(-1));
  if (shown) [problem.evidence, problem.state] = [shown, problem.evidence];
  if (complaint) problem.cause += `: ${SIGNS[complaint.sign].says}`;
  problem.blames = [...(problem.blames ?? []), ...blames];
  const isOwn = complaint
    ? SIGNS[complaint.sign].isOwn
    : line !== undefined && !/timeout|timed out|deadline|unavailable|connect|waiting|upstream|50[234]/i.test(line);
  if (isOwn && problem.weight >= WEIGHT.failing) Object.assign(problem, { isSymptom: false, weight: WEIGHT.broken });
}

/** By its address or a pod's, each Service. */
function hostsOf({ services, backends }: Scene): Map<string, string> {
  const hosts = new Map<string, string>();
  for (const [name, { spec }] of services) {
    const pods = (backends.get(name) ?? []).flatMap(({ pods }) => pods).filter((pod) => !pod.spec?.hostNetwork);
    for (const ip of [spec?.clusterIP, ...pods.map(({ status }) => status?.podIP)])
      if (ip && ip !== 'None') hosts.set(ip, name);
  }
  return hosts;
}

function servicesIn(line: string, speaker: Workload, hosts: Map<string, string>, scene: Scene): string[] {
  const words = line.match(/[a-z\d][\w.-]*[a-z\d]/gi) ?? [];
  const named = words.flatMap((word) => hosts.get(word) ?? serviceOf(word, scene.namespace, scene.services) ?? []);
  // Of errors that are wrapped in one another, the last names where it began.
  return [...new Set(named.reverse())].filter(
    (name) => scene.services.has(name) && !scene.backends.get(name)?.includes(speaker),
  );
}

/** A kubelet or a runtime that has just died leaves its node Ready for a while, but serves no logs. */
function silentKubelets(logs: Log[]): Problem[] {
  const isDown = ({ error }: Log): boolean =>
    error instanceof ApiError && error.status >= 500 && KUBELET_DOWN.test(error.message);
  // If no node answers, the way from the API server to all of them is shut, which harms no pod.
  if (logs.every(({ error }) => error !== undefined) && new Set(logs.map(nodeOf)).size > 1) return [];
  return [...groupBy(logs, nodeOf)].flatMap(([name, onNode]) => {
    if (!name || !onNode.every(isDown)) return [];
    const cause = 'its kubelet or container runtime does not answer';
    return blame({ kind: 'Node', name }, { cause, evidence: messageOf(onNode[0]?.error), weight: WEIGHT.failing });
  });
}

const nodeOf = ({ request }: Log): string | undefined => request.pod.spec?.nodeName;
