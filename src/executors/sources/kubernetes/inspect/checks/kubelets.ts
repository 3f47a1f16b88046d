// A kubelet or a runtime that has just died leaves its node Ready for a while, but serves no logs.
import { messageOf } from '../../../../../base/text.js';
import { groupBy } from '../../../../../base/values.js';
import { ApiError } from '../../api.js';
import type { Log } from '../logs.js';
import { blame, type Problem, WEIGHT } from '../problem.js';

const DOWN = /connection refused|no route to host|i\/o timeout|rpc error|\.sock\b/;

export function checkKubelets(logs: Log[]): Problem[] {
  const isDown = ({ error }: Log): boolean =>
    error instanceof ApiError && error.status >= 500 && DOWN.test(error.message);
  const byNode = groupBy(logs, ({ request }) => request.pod.spec?.nodeName);
  // If no node answers, the way from the API server to all of them is shut, which harms no pod.
  if (byNode.size > 1 && logs.every(({ error }) => error !== undefined)) return [];
  return [...byNode].flatMap(([name, onNode]) => {
    if (!name || !onNode.every(isDown)) return [];
    const cause = 'its kubelet or container runtime does not answer';
    return blame({ kind: 'Node', name }, { cause, evidence: messageOf(onNode[0]?.error), weight: WEIGHT.failing });
  });
}
